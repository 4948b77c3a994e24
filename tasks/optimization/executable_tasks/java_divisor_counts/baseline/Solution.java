public class Solution {
  public static long run(int[] batches) {
    long checksum = 0;
    for (int size : batches) {
      int divisors = 0;
      for (int width = 1; width * width <= size; width++) {
        if (size % width == 0) divisors += width * width == size ? 1 : 2;
      }
      checksum = checksum * 31 + divisors;
    }
    return checksum;
  }
}
