import java.util.Random;

public class BenchmarkMain {
  public static void main(String[] arguments) {
    Random random = new Random(Long.parseLong(System.getenv().getOrDefault("EVALKIT_SEED", "0")));
    int[] arrivals = new int[7000];
    int[] departures = new int[arrivals.length];
    for (int i = 0; i < arrivals.length; i++) {
      arrivals[i] = random.nextInt(86_400);
      departures[i] = arrivals[i] + 1 + random.nextInt(86_400 - arrivals[i]);
    }

    long start = System.nanoTime();
    long actual = Solution.run(arrivals, departures);
    long elapsed = System.nanoTime() - start;
    System.out.println(new StringBuilder("{\"elapsed_ns\":").append(elapsed)
        .append(",\"actual_checksum\":").append(actual).append("}"));
    System.exit(0);  // whatever threads the solution has left
  }
}
