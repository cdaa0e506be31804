import java.io.PrintWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.RegionSplitter;

/** FILE, then pairs of ALGORITHM and REGIONS: writes a line of split keys, in hex, for each. */
public class PrintSplits {
  public static void main(String[] arguments) throws Exception {
    try (PrintWriter out = new PrintWriter(arguments[0])) {
      for (int i = 1; i < arguments.length; i += 2) {
        var algorithm = RegionSplitter.newSplitAlgoInstance(new Configuration(), arguments[i]);
        for (byte[] key : algorithm.split(Integer.parseInt(arguments[i + 1]))) {
          out.print(Bytes.toHex(key) + " ");
        }
        out.println();
      }
    }
  }
}
