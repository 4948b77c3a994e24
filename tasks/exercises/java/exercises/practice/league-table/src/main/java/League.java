import java.util.List;

public class League {
    public void add(Match match) {
        throw new UnsupportedOperationException();
    }

    public int points(String team) {
        throw new UnsupportedOperationException();
    }

    public List<String> table() {
        throw new UnsupportedOperationException();
    }
}
