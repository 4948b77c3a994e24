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
    int[] arrivedBy = new int[86_401];
    int[] leftBy = new int[86_401];
    for (int arrival : arrivals) arrivedBy[arrival]++;
    for (int departure : departures) leftBy[departure]++;
    for (int second = 1; second <= 86_400; second++) {
      arrivedBy[second] += arrivedBy[second - 1];
      leftBy[second] += leftBy[second - 1];
    }
    long expected = 0;
    for (int arrival : arrivals) expected = expected * 31 + arrivedBy[arrival] - leftBy[arrival];

    long start = System.nanoTime();
    long actual = Solution.run(arrivals, departures);
    long elapsed = System.nanoTime() - start;
    System.out.println(new StringBuilder("{\"ok\":").append(actual == expected)
        .append(",\"elapsed_ns\":").append(elapsed)
        .append(",\"expected_checksum\":").append(expected)
        .append(",\"actual_checksum\":").append(actual).append("}"));
    System.exit(actual == expected ? 0 : 1);
  }
}
