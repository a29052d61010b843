import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputFormat;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.RecordWriter;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.typedbytes.TypedBytesWritableOutput;

/**
 * Runs Hadoop's own formats for formats_test.go. Each line of the script is a verb, a source, a
 * target and settings, URL-encoded and separated by blanks.
 */
public final class FormatOracle {
  private FormatOracle() {}

  public static void main(String[] args) throws IOException {
    JobConf defaults = new JobConf();
    defaults.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
    defaults.set("mapreduce.task.attempt.id", "attempt_1_0001_m_000000_0");
    for (String line : Files.readAllLines(Paths.get(args[0]))) {
      List<String> words =
          Arrays.stream(line.split(" ")).map(w -> URLDecoder.decode(w, StandardCharsets.UTF_8)).toList();
      JobConf job = new JobConf(defaults);
      for (String setting : words.subList(3, words.size())) {
        String[] pair = setting.split("=", 2);
        job.set(pair[0], pair[1]);
      }
      FileInputFormat.setInputPaths(job, words.get(1));
      try {
        if (words.get(0).equals("copy")) {
          copy(job, words.get(2));
        } else {
          dump(job, words.get(2));
        }
      } catch (IOException | RuntimeException e) {
        throw new IOException(words.toString(), e);
      }
    }
  }

  private interface Visitor {
    void record(int split, Writable key, Writable value) throws IOException;
  }

  @SuppressWarnings("unchecked")
  private static int read(JobConf job, Visitor visitor) throws IOException {
    InputFormat<Writable, Writable> format = job.getInputFormat();
    InputSplit[] splits = format.getSplits(job, job.getNumMapTasks());
    for (int i = 0; i < splits.length; i++) {
      try (RecordReader<Writable, Writable> reader = format.getRecordReader(splits[i], job, Reporter.NULL)) {
        Writable key = reader.createKey();
        Writable value = reader.createValue();
        while (reader.next(key, value)) {
          visitor.record(i, key, value);
        }
      }
    }
    return splits.length;
  }

  @SuppressWarnings("unchecked")
  private static void copy(JobConf job, String target) throws IOException {
    FileOutputFormat.setOutputPath(job, new org.apache.hadoop.fs.Path(target));
    OutputFormat<Writable, Writable> format = job.getOutputFormat();
    RecordWriter<Writable, Writable> writer = format.getRecordWriter(null, job, target + "/part-00000", Reporter.NULL);
    read(job, (split, key, value) -> writer.write(key, value));
    writer.close(Reporter.NULL);
  }

  private static void dump(JobConf job, String target) throws IOException {
    try (PrintWriter out = new PrintWriter(target, StandardCharsets.UTF_8)) {
      int splits = read(job, (split, key, value) -> out.println(split + " " + show(key) + " " + show(value)));
      out.println(splits + " splits");
    }
  }

  /** A datum's text, hash code and typed bytes. */
  private static String show(Writable datum) throws IOException {
    ByteArrayOutputStream typed = new ByteArrayOutputStream();
    new TypedBytesWritableOutput(new DataOutputStream(typed)).write(datum);
    byte[] text = datum instanceof Text t ? t.copyBytes() : datum.toString().getBytes(StandardCharsets.UTF_8);
    return HexFormat.of().formatHex(text) + "/" + datum.hashCode() + "/" + HexFormat.of().formatHex(typed.toByteArray());
  }
}
