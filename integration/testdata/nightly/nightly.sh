#!/bin/bash
# nightly.sh FOLDER: a team's script as it is written for Hadoop. It prints a report of the logs beside it.
set -eu
base=$1
hadoop=$HADOOP_HOME/bin/hadoop
jar=$(ls "$HADOOP_HOME"/share/hadoop/tools/lib/hadoop-streaming*.jar)

echo "on $(hdfs getconf -confKey fs.defaultFS)"
for folder in "$base/hits" "$base/absent"; do
  if hdfs dfs -test -d "$folder"; then
    hdfs dfs -rm -r -skipTrash "$folder" | cut -d' ' -f1
  fi
done
hdfs dfs -put logs "$base/logs"

"$hadoop" jar "$jar" -D mapred.reduce.tasks=2 -file pages.sh -mapper pages.sh -reducer 'uniq -c' \
  -input "$base/logs" -output "$base/hits" 2>first.log
job=$(sed -n 's/.*Running job: //p' first.log)

HADOOP_ROOT_LOGGER=WARN,console mapred streaming -D mapreduce.job.maps=1 -mapper "awk '{ print \$1 \"\t\" \$2 }'" -reducer cat \
  -input "$base/hits" -output "$base/ranked" 2>second.log

echo "bad lines: $(mapred job -counter "$job" Logs Bad)"
"$hadoop" fs -getmerge "$base/ranked" report.txt
sort report.txt
