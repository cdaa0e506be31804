import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Table;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;

/** Gets through HBase's own client. Each input line, "TABLE KEYS SECONDS", starts one round. */
public class NativeGets {
  static final int THREADS = 64;
  static final int VALUE_BYTES = 100;
  static final int DISTINCT_VALUES = 4093;
  static final byte[] RUN = new byte[DISTINCT_VALUES + VALUE_BYTES];

  public static void main(String[] arguments) throws Exception {
    Logger.getRootLogger().setLevel(Level.ERROR);
    for (int i = 0; i < RUN.length; i++) {
      RUN[i] = (byte) (i * i % DISTINCT_VALUES);
    }
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    try (Connection hbase = ConnectionFactory.createConnection()) {
      for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
        round(pool, hbase, TableName.valueOf(in.next()), in.nextInt(), Double.valueOf(in.next()));
      }
    } finally {
      pool.shutdownNow();
    }
  }

  static void round(ExecutorService pool, Connection hbase, TableName name, int keys, double seconds)
      throws Exception {
    System.out.println("ready");
    long start = System.nanoTime();
    Callable<LongStream> client = () -> getUntil(hbase, name, keys, start + (long) (seconds * 1e9));
    List<LongStream> parts = new ArrayList<>();
    for (Future<LongStream> part : pool.invokeAll(Collections.nCopies(THREADS, client))) {
      parts.add(part.get());
    }
    double elapsed = (System.nanoTime() - start) / 1e9;
    long[] us = parts.stream().flatMapToLong(part -> part).sorted().toArray();
    System.out.println(
        String.format(
            Locale.ROOT,
            "{\"rows\": %d, \"seconds\": %f, \"p50_us\": %d, \"p99_us\": %d}",
            us.length, elapsed, us[us.length / 2], us[(int) (us.length * 0.99)]));
  }

  /** Returns each call's microseconds. */
  static LongStream getUntil(Connection hbase, TableName name, int keys, long deadline)
      throws Exception {
    LongStream.Builder latencies = LongStream.builder();
    try (Table table = hbase.getTable(name)) {
      for (long sent; (sent = System.nanoTime()) < deadline; ) {
        int row = ThreadLocalRandom.current().nextInt(keys);
        byte[] key = Integer.toString(100_000_000 + row).substring(1).getBytes();
        byte[] value = table.get(new Get(key)).value();
        latencies.add((System.nanoTime() - sent) / 1000);
        int offset = row * 10 % DISTINCT_VALUES;
        if (!Arrays.equals(value, 0, value.length, RUN, offset, offset + VALUE_BYTES)) {
          throw new IllegalStateException("wrong value in row " + row);
        }
      }
    }
    return latencies.build();
  }
}
