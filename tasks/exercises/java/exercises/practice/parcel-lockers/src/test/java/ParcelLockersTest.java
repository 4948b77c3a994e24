import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.NoSuchElementException;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

public class ParcelLockersTest {
    private static int[] box(int... sides) {
        return sides;
    }

    private static LockerWall wall(int[]... lockers) {
        return new LockerWall(List.of(lockers), new Tariff(48, 150, 400));
    }

    @Test
    public void eachDayBegunIsChargedUpToTheCap() {
        Tariff tariff = new Tariff(48, 150, 400);
        long[][] fees = {{0, 0}, {48, 0}, {49, 150}, {72, 150}, {73, 300}, {97, 400}};
        for (long[] pair : fees) {
            assertEquals(pair[1], tariff.fee(pair[0]), pair[0] + " hours");
        }
    }

    @Test
    public void anEndlessStayCostsTheCap() {
        assertEquals(900, new Tariff(0, 500, 900).fee(Long.MAX_VALUE));
        assertEquals(0, new Tariff(0, 0, 900).fee(Long.MAX_VALUE));
    }

    @Test
    public void negativeTermsAreRefused() {
        assertThrows(IllegalArgumentException.class, () -> new Tariff(-1, 1, 1));
        assertThrows(IllegalArgumentException.class, () -> new Tariff(1, -1, 1));
        assertThrows(IllegalArgumentException.class, () -> new Tariff(1, 1, -1));
        assertThrows(IllegalArgumentException.class, () -> new Tariff(1, 1, 1).fee(-1));
    }

    @Test
    public void theSmallestLockerComesFirstThenTheLowestNumber() {
        LockerWall wall = wall(box(9, 9, 9), box(2, 3, 4), box(4, 3, 2));
        assertEquals(OptionalInt.of(1), wall.deposit("a", box(1, 1, 1), 0));
        assertEquals(OptionalInt.of(2), wall.deposit("b", box(1, 1, 1), 0));
        assertEquals(OptionalInt.of(0), wall.deposit("c", box(1, 1, 1), 0));
        assertEquals(OptionalInt.empty(), wall.deposit("d", box(1, 1, 1), 0));
    }

    @Test
    public void aParcelIsTurnedButNotSqueezed() {
        LockerWall wall = wall(box(2, 8, 4));
        assertEquals(OptionalInt.empty(), wall.deposit("a", box(3, 3, 3), 0));
        assertEquals(OptionalInt.of(0), wall.deposit("a", box(8, 4, 2), 0));
    }

    @Test
    public void hugeVolumesAreComparedExactly() {
        LockerWall wall = wall(box(65536, 65536, 65536), box(5, 5, 5));
        assertEquals(OptionalInt.of(1), wall.deposit("a", box(1, 1, 1), 0));
    }

    @Test
    public void badDimensionsAreRefused() {
        assertThrows(IllegalArgumentException.class, () -> wall(box(1, 2)));
        assertThrows(IllegalArgumentException.class, () -> wall(box(1, 1_000_001, 2)));
        LockerWall wall = wall(box(1, 1, 1));
        assertThrows(IllegalArgumentException.class, () -> wall.deposit("a", box(1, 0, 1), 0));
    }

    @Test
    public void arraysStayTheCallers() {
        int[] locker = box(3, 2, 1);
        int[] parcel = box(2, 3, 1);
        LockerWall wall = wall(locker);
        assertArrayEquals(box(3, 2, 1), locker);
        locker[0] = 1;
        assertEquals(OptionalInt.of(0), wall.deposit("a", parcel, 0));
        assertArrayEquals(box(2, 3, 1), parcel);
    }

    @Test
    public void collectingChargesAndFrees() {
        LockerWall wall = wall(box(1, 1, 1));
        wall.deposit("a", box(1, 1, 1), 100);
        assertThrows(IllegalStateException.class, () -> wall.deposit("a", box(1, 1, 1), 101));
        assertThrows(IllegalArgumentException.class, () -> wall.collect("a", 99));
        assertEquals(300, wall.collect("a", 173));
        assertThrows(NoSuchElementException.class, () -> wall.collect("a", 174));
        assertEquals(OptionalInt.of(0), wall.deposit("a", box(1, 1, 1), 175));
    }

    @Test
    public void overdueParcelsAreListedOldestFirst() {
        int[] one = box(1, 1, 1);
        LockerWall wall = wall(one, one, one, one, one);
        wall.deposit("z", one, 0);
        wall.deposit("c", one, 5);
        wall.deposit("b", one, 5);
        wall.deposit("free", one, 6);
        wall.deposit("later", one, 60);
        assertEquals(List.of("z", "b", "c"), wall.overdue(54));
    }
}
