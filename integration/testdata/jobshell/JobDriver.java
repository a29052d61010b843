import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.client.cli.ApplicationCLI;
import org.apache.hadoop.yarn.client.cli.LogsCLI;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.webapp.util.WebServiceClient;

/**
 * Runs many `mapred job`, `mapred streaming`, `yarn application` and `yarn logs` commands in one JVM,
 * each as soon as it is read. Each line of input is a command's words, parted by tabs. Each line of
 * output is its status, stdout and stderr, the last two in base64.
 */
public final class JobDriver {
  private JobDriver() {}

  public static void main(String[] args) throws Exception {
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream results = System.out;
    Base64.Encoder base64 = Base64.getEncoder();
    WebServiceClient.initialize(new YarnConfiguration());
    for (String line = commands.readLine(); line != null; line = commands.readLine()) {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      ByteArrayOutputStream err = new ByteArrayOutputStream();
      System.setOut(new PrintStream(out, true, "UTF-8"));
      System.setErr(new PrintStream(err, true, "UTF-8"));
      int status = 1;
      try {
        status = run(line.split("\t", -1));
      } catch (Exception thrown) {
        System.err.println("Exception in thread \"main\" " + thrown); // as the JVM would
      }
      results.println((status & 255) + "\t" + base64.encodeToString(out.toByteArray())
          + "\t" + base64.encodeToString(err.toByteArray()));
      results.flush();
    }
    System.exit(0);
  }

  private static int run(String[] words) throws Exception {
    String[] args = Arrays.copyOfRange(words, 2, words.length);
    if (words[1].equals("job")) {
      return ToolRunner.run(new JobClient(), args);
    }
    if (words[1].equals("streaming")) {
      return ToolRunner.run(new StreamJob(), args);
    }
    if (words[1].equals("logs")) {
      LogsCLI logs = new LogsCLI();
      logs.setConf(new YarnConfiguration());
      return logs.run(args);
    }
    ApplicationCLI cli = new ApplicationCLI();
    cli.setSysOutPrintStream(System.out);
    cli.setSysErrPrintStream(System.err);
    try {
      return ToolRunner.run(cli, ApplicationCLI.preProcessArgs(Arrays.copyOfRange(words, 1, words.length)));
    } finally {
      cli.stop();
    }
  }
}
