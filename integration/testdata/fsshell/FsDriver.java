import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs many `hadoop fs` commands in one JVM. Each line of input is a command's arguments, parted
 * by tabs. Each line of output is its status, stdout and stderr, the last two in base64.
 */
public final class FsDriver {
  private FsDriver() {}

  public static void main(String[] args) throws Exception {
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream results = System.out;
    Base64.Encoder base64 = Base64.getEncoder();
    Configuration site = new Configuration();
    site.size(); // loads the files once, for all the copies
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      ByteArrayOutputStream err = new ByteArrayOutputStream();
      System.setIn(new ByteArrayInputStream(args[0].getBytes(StandardCharsets.UTF_8)));
      System.setOut(new PrintStream(out, true, "UTF-8"));
      System.setErr(new PrintStream(err, true, "UTF-8"));
      // A cached file system would keep the settings of the command that opened it.
      boolean ownSettings = line.startsWith("-D");
      if (ownSettings) {
        FileSystem.closeAll();
      }
      int status = ToolRunner.run(new Configuration(site), new FsShell(), line.split("\t"));
      if (ownSettings) {
        FileSystem.closeAll();
      }
      results.println((status & 255) + "\t" + base64.encodeToString(out.toByteArray())
          + "\t" + base64.encodeToString(err.toByteArray()));
    }
    results.flush();
  }
}
