public class Tariff {
    private final int freeHours;
    private final int centsPerDay;
    private final int capCents;

    public Tariff(int freeHours, int centsPerDay, int capCents) {
        if (freeHours < 0 || centsPerDay < 0 || capCents < 0) {
            throw new IllegalArgumentException("a tariff has no negative terms");
        }
        this.freeHours = freeHours;
        this.centsPerDay = centsPerDay;
        this.capCents = capCents;
    }

    public int fee(long hours) {
        if (hours < 0) {
            throw new IllegalArgumentException("a stay cannot be negative");
        }
        if (hours <= freeHours) {
            return 0;
        }
        long days = (hours - freeHours - 1) / 24 + 1;
        // Capping the days first keeps the product within a long.
        return (int) Math.min(capCents, Math.min(days, capCents) * centsPerDay);
    }
}
