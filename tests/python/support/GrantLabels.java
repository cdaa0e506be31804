import java.util.Arrays;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.security.visibility.VisibilityClient;

/** GrantLabels USER WITHHELD GRANTED...: defines visibility labels, which Thrift cannot do. */
public class GrantLabels {
  public static void main(String[] args) throws Throwable {
    try (Connection connection = ConnectionFactory.createConnection()) {
      VisibilityClient.addLabels(connection, Arrays.copyOfRange(args, 1, args.length));
      VisibilityClient.setAuths(connection, Arrays.copyOfRange(args, 2, args.length), args[0]);
    }
  }
}
