import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.OptionalInt;

public class LockerWall {
    private record Box(long small, long middle, long large) {
        static Box of(int[] size) {
            int[] sides = size.clone();
            Arrays.sort(sides);
            if (sides.length != 3 || sides[0] < 1 || sides[2] > 1_000_000) {
                throw new IllegalArgumentException("bad dimensions");
            }
            return new Box(sides[0], sides[1], sides[2]);
        }

        boolean holds(Box other) {
            return other.small <= small && other.middle <= middle && other.large <= large;
        }

        long volume() {
            return small * middle * large;
        }
    }

    private record Stay(String parcel, int locker, long since) {}

    private final List<Box> lockers;
    private final boolean[] taken;
    private final Tariff tariff;
    private final Map<String, Stay> stays = new HashMap<>();

    public LockerWall(List<int[]> lockers, Tariff tariff) {
        this.lockers = lockers.stream().map(Box::of).toList();
        this.taken = new boolean[lockers.size()];
        this.tariff = tariff;
    }

    public OptionalInt deposit(String parcel, int[] size, long hour) {
        Box box = Box.of(size);
        if (stays.containsKey(parcel)) {
            throw new IllegalStateException(parcel + " is already here");
        }
        int best = -1;
        for (int i = 0; i < taken.length; i++) {
            boolean smaller = best < 0 || lockers.get(i).volume() < lockers.get(best).volume();
            if (!taken[i] && lockers.get(i).holds(box) && smaller) {
                best = i;
            }
        }
        if (best < 0) {
            return OptionalInt.empty();
        }
        taken[best] = true;
        stays.put(parcel, new Stay(parcel, best, hour));
        return OptionalInt.of(best);
    }

    public int collect(String parcel, long hour) {
        Stay stay = stays.get(parcel);
        if (stay == null) {
            throw new NoSuchElementException(parcel);
        }
        int fee = tariff.fee(hour - stay.since());
        stays.remove(parcel);
        taken[stay.locker()] = false;
        return fee;
    }

    public List<String> overdue(long hour) {
        return stays.values().stream()
                .filter(stay -> stay.since() <= hour && tariff.fee(hour - stay.since()) > 0)
                .sorted(Comparator.comparingLong(Stay::since).thenComparing(Stay::parcel))
                .map(Stay::parcel)
                .toList();
    }
}
