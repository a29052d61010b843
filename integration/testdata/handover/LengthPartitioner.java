package example;

import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Partitioner;

/** Partitions by the key's length in bytes. */
public final class LengthPartitioner implements Partitioner<Text, Text> {
  @Override
  public void configure(JobConf job) {}

  @Override
  public int getPartition(Text key, Text value, int partitions) {
    return key.getLength() % partitions;
  }
}
