<?xml version="1.0"?>
<!-- The production variant's queues. The cluster has 12 GB and 16 cores. -->
<allocations>
  <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
  <defaultFairSharePreemptionTimeout>2</defaultFairSharePreemptionTimeout>
  <defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>
  <queue name="root">
    <schedulingPolicy>drf</schedulingPolicy>
    <queue name="default"/>
    <queue name="alice"/>
    <queue name="bob"/>
    <queue name="narrow">
      <maxResources>4096 mb, 8 vcores</maxResources>
    </queue>
    <queue name="cores">
      <maxResources>12288 mb, 3 vcores</maxResources>
    </queue>
  </queue>
  <queuePlacementPolicy>
    <rule name="specified" create="false"/>
    <rule name="user" create="false"/>
    <rule name="default"/>
  </queuePlacementPolicy>
</allocations>
