import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs many streaming jobs in Hadoop's local mode, in one JVM. Each argument is a folder whose file
 * "args" holds a command line with NUL between the words. The exit status goes to "status" there.
 */
public final class StreamingBatch {
  private StreamingBatch() {}

  /** Without its native library Hadoop starts chmod for every file, which takes most of a job's time. */
  public static final class QuickFileSystem extends LocalFileSystem {
    public QuickFileSystem() {
      super(new RawLocalFileSystem() {
        @Override
        public void setPermission(org.apache.hadoop.fs.Path path, FsPermission permission) {}
      });
    }
  }

  public static void main(String[] folders) throws Exception {
    for (String folder : folders) {
      Configuration conf = new Configuration();
      conf.set("hadoop.tmp.dir", folder + "/tmp");
      conf.set("mapreduce.jobtracker.staging.root.dir", folder + "/tmp/staging");
      conf.set("fs.file.impl", QuickFileSystem.class.getName());
      conf.setBoolean("fs.file.impl.disable.cache", true); // or the first job's block size would stay
      conf.setInt("mapreduce.client.completion.pollinterval", 10);
      conf.setInt("mapreduce.client.progressmonitor.pollinterval", 10);
      conf.setInt("mapreduce.task.io.sort.mb", 2);
      String[] args = Files.readString(Path.of(folder, "args")).split("\0");
      int status = ToolRunner.run(conf, new StreamJob(), args);
      Files.writeString(Path.of(folder, "status"), Integer.toString(status));
    }
    System.exit(0);
  }
}
