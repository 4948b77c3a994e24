public class Solution {
  public static long run(int[] arrivals, int[] departures) {
    long checksum = 0;
    for (int moment : arrivals) {
      int present = 0;
      for (int guest = 0; guest < arrivals.length; guest++) {
        if (arrivals[guest] <= moment && moment < departures[guest]) present++;
      }
      checksum = checksum * 31 + present;
    }
    return checksum;
  }
}
