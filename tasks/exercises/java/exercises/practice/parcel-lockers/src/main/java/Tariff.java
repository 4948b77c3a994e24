public class Tariff {
    public Tariff(int freeHours, int centsPerDay, int capCents) {
        throw new UnsupportedOperationException();
    }

    public int fee(long hours) {
        throw new UnsupportedOperationException();
    }
}
