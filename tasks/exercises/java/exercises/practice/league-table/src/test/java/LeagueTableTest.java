import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import org.junit.jupiter.api.Test;

public class LeagueTableTest {
    private static League league(String... lines) {
        League league = new League();
        for (String line : lines) {
            league.add(Match.parse(line));
        }
        return league;
    }

    @Test
    public void namesMayHoldSpacesAndDigits() {
        assertEquals(
                new Match("Old Quay", 12, 0, "Mill Lane 04"),
                Match.parse("  Old   Quay\t12:0 Mill Lane 04 "));
    }

    @Test
    public void badLinesAreRefused() {
        String[] lines = {
            "", "A B", "A 1:0", "1:0 B", "A 1:0 A", "A 1:0 2:0 B", "A 100:0 B", "A -1:0 B", "A1:0 B"
        };
        for (String line : lines) {
            assertThrows(IllegalArgumentException.class, () -> Match.parse(line), line);
        }
    }

    @Test
    public void winsAndDrawsEarnPoints() {
        League league = league("A 1:0 B", "B 2:2 A", "C 0:1 A");
        assertEquals(7, league.points("A"));
        assertEquals(0, league.points("Nobody"));
        assertEquals(List.of("1. A 7", "2. B 1", "3. C 0"), league.table());
    }

    @Test
    public void anEmptyLeagueHasAnEmptyTable() {
        assertEquals(List.of(), league().table());
    }

    @Test
    public void theirOwnMatchOutweighsGoals() {
        assertEquals(List.of("1. B 3", "2. A 3", "3. C 0"), league("B 1:0 A", "A 9:0 C").table());
    }

    @Test
    public void goalsSettleACircle() {
        assertEquals(
                List.of("1. C 3", "2. B 3", "3. A 3"),
                league("A 1:0 B", "B 2:0 C", "C 5:0 A").table());
    }

    @Test
    public void theMatchesAmongLevelTeamsAreCountedOnce() {
        // A and B each have 3 points among A, B and C, so goals decide although A beat B.
        assertEquals(
                List.of("1. B 3", "2. A 3", "3. C 3", "4. D 0"),
                league("A 1:0 B", "B 5:0 C", "C 9:0 D").table());
    }

    @Test
    public void levelTeamsShareARank() {
        assertEquals(
                List.of("1. Top 3", "2. Ash 1", "2. Yew 1", "4. Low 0"),
                league("Yew 1:1 Ash", "Top 1:0 Low").table());
    }

    @Test
    public void theTableFollowsLaterMatches() {
        League league = league("A 1:0 B");
        assertEquals(List.of("1. A 3", "2. B 0"), league.table());
        league.add(new Match("B", 2, 0, "A"));
        assertEquals(List.of("1. B 3", "2. A 3"), league.table());
    }
}
