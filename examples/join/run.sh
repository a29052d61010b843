#!/bin/sh
# Joins orders to mills in the reducer. Run it in this folder. For a cluster, first: bobbin fs -put data
exec bobbin streaming -files tag.awk,join.awk \
  -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1 \
  -partitioner KeyFieldBasedPartitioner -numReduceTasks 2 \
  -input data -output joined -mapper 'awk -f tag.awk' -reducer 'awk -f join.awk' "$@"
