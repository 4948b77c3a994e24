public class Solution {
  public static long run(int[] batches) {
    int[] divisors = new int[100_001];
    for (int width = 1; width * width < divisors.length; width++) {
      divisors[width * width]++;
      for (int size = width * (width + 1); size < divisors.length; size += width) {
        divisors[size] += 2;
      }
    }
    long checksum = 0;
    for (int size : batches) checksum = checksum * 31 + divisors[size];
    return checksum;
  }
}
