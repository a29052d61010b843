package example;

import java.io.IOException;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.KeyValueLineRecordReader;
import org.apache.hadoop.mapred.KeyValueTextInputFormat;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.io.Text;

/** Gives each line its number as the key. */
public final class NumberedInput extends KeyValueTextInputFormat {
  @Override
  public RecordReader<Text, Text> getRecordReader(InputSplit split, JobConf job, Reporter reporter)
      throws IOException {
    return new KeyValueLineRecordReader(job, (FileSplit) split) {
      private int line;

      @Override
      public synchronized boolean next(Text key, Text value) throws IOException {
        boolean more = super.next(key, value);
        value.set(key);
        key.set(Integer.toString(++line));
        return more;
      }
    };
  }
}
