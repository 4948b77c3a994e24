import java.util.List;

public record Match(String home, int homeGoals, int awayGoals, String away) {
    public static Match parse(String line) {
        List<String> words = List.of(line.strip().split("\\s+"));
        List<String> scores = words.stream().filter(w -> w.matches("\\d\\d?:\\d\\d?")).toList();
        if (scores.size() != 1) {
            throw new IllegalArgumentException("expected one score: " + line);
        }
        int at = words.indexOf(scores.get(0));
        String home = String.join(" ", words.subList(0, at));
        String away = String.join(" ", words.subList(at + 1, words.size()));
        if (home.isEmpty() || away.isEmpty() || home.equals(away)) {
            throw new IllegalArgumentException("expected two teams: " + line);
        }
        String[] goals = scores.get(0).split(":");
        return new Match(home, Integer.parseInt(goals[0]), Integer.parseInt(goals[1]), away);
    }
}
