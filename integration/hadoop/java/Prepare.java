import java.io.IOException;
import java.net.URI;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.ha.HAServiceProtocol.HAServiceState;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.ha.HAServiceTarget;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.hdfs.tools.NNHAServiceTarget;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.client.RMHAServiceTarget;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * The superuser's chores, each in one JVM where Hadoop's tools would take several.
 *
 * <pre>
 * Prepare cluster FILE_SYSTEM...            elect the active daemons, make the folders, wait for the nodes
 * Prepare failover namenode|resourcemanager
 * </pre>
 */
public final class Prepare {
  private static final int NODES = 2;
  private static final int RPC_TIMEOUT_MS = 30_000;
  private static final StateChangeRequestInfo BY_HAND = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);
  private static final Configuration CONF = new YarnConfiguration(new HdfsConfiguration());

  private Prepare() {}

  public static void main(String[] args) throws Exception {
    if (args[0].equals("failover")) {
      failover(args[1]);
      return;
    }
    if (CONF.getBoolean(YarnConfiguration.RM_HA_ENABLED, false)) {
      for (String daemon : new String[] {"namenode", "resourcemanager"}) {
        await(() -> member(daemon, 2).getServiceStatus() != null);
        await(() -> activate(member(daemon, 1)));
      }
    }
    for (int i = 1; i < args.length; i++) {
      DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(URI.create(args[i]), CONF);
      await(() -> fs.getDataNodeStats(DatanodeReportType.LIVE).length == NODES && !fs.isInSafeMode());
      makeFolders(fs);
    }
    try (YarnClient yarn = YarnClient.createYarnClient()) {
      yarn.init(CONF);
      yarn.start();
      await(() -> yarn.getNodeReports(NodeState.RUNNING).size() == NODES);
    }
  }

  private static void makeFolders(FileSystem fs) throws IOException {
    for (String shared : new String[] {"/tmp", "/tmp/logs", "/tmp/hadoop-yarn", "/tmp/hadoop-yarn/staging"}) {
      fs.mkdirs(new Path(shared));
      fs.setPermission(new Path(shared), new FsPermission((short) 01777));
    }
    fs.setOwner(new Path("/tmp/logs"), "yarn", "supergroup");
    for (String user : new String[] {"alice", "bob"}) {
      fs.mkdirs(new Path("/user", user));
      fs.setOwner(new Path("/user", user), user, "users");
    }
  }

  /** Works whether the active member is alive or was killed. */
  private static void failover(String daemon) throws IOException {
    HAServiceProtocol active = null;
    HAServiceProtocol standby = null;
    for (int number = 1; number <= 2; number++) {
      HAServiceProtocol member = member(daemon, number);
      try {
        if (member.getServiceStatus().getState() == HAServiceState.ACTIVE) {
          active = member;
        } else if (standby == null) {
          standby = member;
        }
      } catch (IOException e) {
        System.err.println(daemon + number + " does not answer: " + e.getMessage());
      }
    }
    if (standby == null) {
      throw new IOException("no standby " + daemon + " is running");
    }
    if (active != null) {
      active.transitionToStandby(BY_HAND);
    }
    activate(standby);
  }

  private static boolean activate(HAServiceProtocol member) throws IOException {
    member.transitionToActive(BY_HAND);
    return true;
  }

  private static HAServiceProtocol member(String daemon, int number) throws IOException {
    YarnConfiguration conf = new YarnConfiguration(CONF);
    conf.set(YarnConfiguration.RM_HA_ID, "rm" + number);
    HAServiceTarget target =
        daemon.equals("namenode") ? new NNHAServiceTarget(conf, "main", "nn" + number) : new RMHAServiceTarget(conf);
    return target.getProxy(conf, RPC_TIMEOUT_MS);
  }

  /** Has no deadline of its own: the script that runs this has one. */
  private static void await(Callable<Boolean> condition) throws Exception {
    while (true) {
      try {
        if (condition.call()) {
          return;
        }
      } catch (IOException e) {
        System.err.println("not yet: " + e);
      }
      Thread.sleep(200);
    }
  }
}
