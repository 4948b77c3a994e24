public class Solution {
  public static long run(int[] arrivals, int[] departures) {
    int[] present = new int[86_401];
    for (int guest = 0; guest < arrivals.length; guest++) {
      present[arrivals[guest]]++;
      present[departures[guest]]--;
    }
    for (int second = 1; second < present.length; second++) present[second] += present[second - 1];
    long checksum = 0;
    for (int moment : arrivals) checksum = checksum * 31 + present[moment];
    return checksum;
  }
}
