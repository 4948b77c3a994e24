public record Match(String home, int homeGoals, int awayGoals, String away) {
    public static Match parse(String line) {
        throw new UnsupportedOperationException();
    }
}
