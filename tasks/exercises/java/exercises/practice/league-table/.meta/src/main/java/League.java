import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

public class League {
    private record Result(String opponent, int margin) {
        int points() {
            return margin > 0 ? 3 : margin == 0 ? 1 : 0;
        }
    }

    private record Standing(String team, int points, int amongLevel, int margin) {}

    private static final Comparator<Standing> BEST_FIRST = Comparator.comparingInt(Standing::points)
            .thenComparingInt(Standing::amongLevel)
            .thenComparingInt(Standing::margin)
            .reversed();

    private final Map<String, List<Result>> results = new TreeMap<>();

    public void add(Match match) {
        int margin = match.homeGoals() - match.awayGoals();
        add(match.home(), new Result(match.away(), margin));
        add(match.away(), new Result(match.home(), -margin));
    }

    public int points(String team) {
        return results.getOrDefault(team, List.of()).stream().mapToInt(Result::points).sum();
    }

    public List<String> table() {
        List<Standing> all = results.keySet().stream().map(this::standing).sorted(BEST_FIRST).toList();
        List<String> lines = new ArrayList<>();
        for (Standing standing : all) {
            long ahead = all.stream().filter(other -> BEST_FIRST.compare(other, standing) < 0).count();
            lines.add((ahead + 1) + ". " + standing.team() + " " + standing.points());
        }
        return lines;
    }

    private void add(String team, Result result) {
        results.computeIfAbsent(team, name -> new ArrayList<>()).add(result);
    }

    private Standing standing(String team) {
        int points = points(team);
        int amongLevel = 0;
        int margin = 0;
        for (Result result : results.get(team)) {
            margin += result.margin();
            if (points(result.opponent()) == points) {
                amongLevel += result.points();
            }
        }
        return new Standing(team, points, amongLevel, margin);
    }
}
