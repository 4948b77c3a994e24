import java.util.Random;

public class BenchmarkMain {
  public static void main(String[] arguments) {
    Random random = new Random(Long.parseLong(System.getenv().getOrDefault("EVALKIT_SEED", "0")));
    int[] batches = new int[150_000];
    for (int i = 0; i < batches.length; i++) batches[i] = 1 + random.nextInt(100_000);

    long start = System.nanoTime();
    long actual = Solution.run(batches);
    long elapsed = System.nanoTime() - start;
    System.out.println(new StringBuilder("{\"elapsed_ns\":").append(elapsed)
        .append(",\"actual_checksum\":").append(actual).append("}"));
    System.exit(0);  // whatever threads the solution has left
  }
}
