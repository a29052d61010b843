package example;

import java.io.IOException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordWriter;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.TextOutputFormat;
import org.apache.hadoop.util.Progressable;

/** Writes each key in brackets. */
public final class BracketOutput extends TextOutputFormat<Text, Text> {
  @Override
  public RecordWriter<Text, Text> getRecordWriter(
      FileSystem files, JobConf job, String name, Progressable progress) throws IOException {
    RecordWriter<Text, Text> lines = super.getRecordWriter(files, job, name, progress);
    return new RecordWriter<Text, Text>() {
      @Override
      public void write(Text key, Text value) throws IOException {
        lines.write(new Text("[" + key + "]"), value);
      }

      @Override
      public void close(Reporter reporter) throws IOException {
        lines.close(reporter);
      }
    };
  }
}
