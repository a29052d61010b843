package example;

import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reporter;

/** Pairs each word with its line's key. */
public final class WordMapper extends MapReduceBase implements Mapper<Text, Text, Text, Text> {
  @Override
  public void map(Text key, Text line, OutputCollector<Text, Text> out, Reporter reporter)
      throws IOException {
    for (String word : line.toString().split(" ")) {
      out.collect(new Text(word), key);
      reporter.incrCounter("Example", "words=all", 1);
    }
  }
}
