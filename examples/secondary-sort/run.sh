#!/bin/sh
# Finds each loom's two best days: partitioned by loom, sorted by loom and then by metres, falling.
# Run it in this folder. For a cluster, first: bobbin fs -put data
exec bobbin streaming -files best.awk \
  -D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1 \
  -D mapreduce.job.output.key.comparator.class=KeyFieldBasedComparator \
  -D 'mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr' \
  -partitioner KeyFieldBasedPartitioner -numReduceTasks 2 \
  -input data -output best -mapper cat -reducer 'awk -f best.awk' "$@"
