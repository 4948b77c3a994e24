import java.util.Random;

public class BenchmarkMain {
  public static void main(String[] arguments) {
    Random random = new Random(Long.parseLong(System.getenv().getOrDefault("EVALKIT_SEED", "0")));
    int[] divisors = new int[100_001];
    for (int width = 1; width < divisors.length; width++) {
      for (int size = width; size < divisors.length; size += width) divisors[size]++;
    }
    int[] batches = new int[150_000];
    long expected = 0;
    for (int i = 0; i < batches.length; i++) {
      batches[i] = 1 + random.nextInt(100_000);
      expected = expected * 31 + divisors[batches[i]];
    }

    long start = System.nanoTime();
    long actual = Solution.run(batches);
    long elapsed = System.nanoTime() - start;
    System.out.println(new StringBuilder("{\"ok\":").append(actual == expected)
        .append(",\"elapsed_ns\":").append(elapsed)
        .append(",\"expected_checksum\":").append(expected)
        .append(",\"actual_checksum\":").append(actual).append("}"));
    System.exit(actual == expected ? 0 : 1);
  }
}
