import java.util.List;
import java.util.OptionalInt;

public class LockerWall {
    public LockerWall(List<int[]> lockers, Tariff tariff) {
        throw new UnsupportedOperationException();
    }

    public OptionalInt deposit(String parcel, int[] size, long hour) {
        throw new UnsupportedOperationException();
    }

    public int collect(String parcel, long hour) {
        throw new UnsupportedOperationException();
    }

    public List<String> overdue(long hour) {
        throw new UnsupportedOperationException();
    }
}
