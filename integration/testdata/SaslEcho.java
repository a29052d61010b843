import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Map;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.sasl.AuthorizeCallback;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslServer;

/**
 * The JDK's SASL servers, which Hadoop's daemons use, behind lines of text. "new MECHANISM QOP HOST"
 * starts one. "step DATA" answers "more DATA" or "done DATA". "echo DATA" unwraps and wraps again.
 */
public final class SaslEcho {
  private SaslEcho() {}

  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    SaslServer server = null;
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split(" ", -1);
      if (words[0].equals("new")) {
        server = Sasl.createSaslServer(words[1], "svc", words[3], Map.of(Sasl.QOP, words[2]), SaslEcho::answer);
        continue;
      }
      byte[] data = Base64.getDecoder().decode(words[1]);
      if (words[0].equals("step")) {
        data = server.evaluateResponse(data);
      } else {
        data = server.unwrap(data, 0, data.length);
        data = server.wrap(data, 0, data.length);
      }
      String text = data == null ? "" : Base64.getEncoder().encodeToString(data);
      System.out.println((server.isComplete() ? "done " : "more ") + text);
    }
  }

  private static void answer(Callback[] callbacks) {
    for (Callback callback : callbacks) {
      if (callback instanceof PasswordCallback) {
        ((PasswordCallback) callback).setPassword("c2VjcmV0".toCharArray());
      } else if (callback instanceof AuthorizeCallback) {
        ((AuthorizeCallback) callback).setAuthorized(true);
      }
    }
  }
}
