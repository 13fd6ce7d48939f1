import java.io.BufferedWriter;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;

/** Makes up eighteen months of a ledger, as Debezium would send them. README.md walks through it. */
public final class Credit {
    private static final LocalDate OPENING = LocalDate.parse("2025-01-01");
    private static final LocalDate CLOSING = LocalDate.parse("2026-07-01");
    private static final List<String> SHOPS = List.of("groceries", "groceries", "groceries", "cash", "fuel", "dining");

    private final Random random = new Random(1);
    private final List<Write> writes = new ArrayList<>();
    private final int accounts;
    private int ids;

    /** One committed change. */
    private record Write(Instant at, String table, String op, String row) {}

    private Credit(int accounts) {
        this.accounts = accounts;
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments.length != 2 || !arguments[0].matches("[1-9][0-9]{0,3}")) {
            System.err.println("Usage: java Credit.java ACCOUNTS FILE");
            System.exit(2);
        }
        new Credit(Integer.parseInt(arguments[0])).generate(Path.of(arguments[1]));
    }

    private void generate(Path file) throws IOException {
        rate(at(OPENING, 0), "EUR", OPENING.minusYears(1), 10_000);
        int dollar = 9200;
        for (LocalDate day = OPENING; day.isBefore(CLOSING); day = day.plusDays(1)) {
            if (day.getDayOfWeek().compareTo(DayOfWeek.SATURDAY) < 0) {
                dollar += random.nextInt(61) - 30;
                rate(at(day, day.equals(OPENING) ? 0 : 15), "USD", day, dollar);
            }
        }
        for (int account = 1; account <= accounts; account++) {
            account(account);
        }
        writes.sort(Comparator.comparing(Write::at));
        Files.createDirectories(file.toAbsolutePath().getParent());
        try (BufferedWriter out = Files.newBufferedWriter(file)) {
            int position = 0;
            for (Write write : writes) {
                if (write.at.isBefore(at(CLOSING, 0))) {
                    out.write(line(write, ++position));
                }
            }
        }
    }

    /** Every fifth holder loses their job, and soon spends more than comes in. */
    private void account(int account) {
        int salary = 1800 + 100 * random.nextInt(20);
        int limit = 500 * (1 + random.nextInt(4));
        LocalDate jobless = account % 5 == 0 ? OPENING.plusDays(120 + random.nextInt(240)) : CLOSING;
        String row = "{\"id\":%d,\"overdraft_limit\":\"%d.00\"}";
        writes.add(new Write(at(OPENING, 0), "accounts", "c", row.formatted(account, limit)));
        writes.add(new Write(
                at(OPENING.plusDays(100 + random.nextInt(400)), 9),
                "accounts",
                "u",
                row.formatted(account, limit + 500)));
        long cents = post(account, OPENING, 100L * salary, "EUR", "opening", "branch");
        for (LocalDate day = OPENING.plusDays(1); day.isBefore(CLOSING); day = day.plusDays(1)) {
            boolean employed = day.isBefore(jobless);
            if (day.getDayOfMonth() == 27) {
                cents += employed
                        ? post(account, day, 100L * salary + random.nextInt(9000), "EUR", "salary", "employer")
                        : post(account, day, 45L * salary, "EUR", "benefit", "state");
            } else if (day.getDayOfMonth() == 2) {
                cents += post(account, day, -40L * salary, "EUR", "rent", "landlord");
            } else if (random.nextInt(10) < (employed && cents < -50L * limit ? 2 : 8)) {
                cents += spend(account, day, -500 - random.nextInt(5 * salary), employed);
            }
            if (random.nextInt(25) == 0) {
                Instant booked = at(day, 12).plusSeconds(random.nextInt(3600));
                writes.add(new Write(
                        booked,
                        "transfers",
                        "c",
                        "{\"id\":%d,\"payer_id\":%d,\"payee_id\":%d,\"amount\":\"%d.00\",\"booked_at\":\"%s\"}"
                                .formatted(
                                        ++ids,
                                        account,
                                        1 + random.nextInt(accounts),
                                        10 + random.nextInt(200),
                                        booked)));
            }
        }
    }

    private long spend(int account, LocalDate day, long cents, boolean employed) {
        if (random.nextInt(15) == 0) {
            return post(account, day, cents, "USD", "travel", "abroad-" + random.nextInt(5));
        }
        String category =
                random.nextInt(employed ? 300 : 8) == 0 ? "gambling" : SHOPS.get(random.nextInt(SHOPS.size()));
        return post(account, day, cents, "EUR", category, category + "-" + random.nextInt(4));
    }

    /** One in fifty is reversed days later, and as many get another value date. */
    private long post(int account, LocalDate day, long cents, String currency, String category, String counterparty) {
        Instant booked = at(day, 6).plusSeconds(random.nextInt(17 * 3600));
        String row =
                "{\"id\":%d,\"account_id\":%d,\"amount\":\"%s\",\"currency\":\"%s\",\"category\":\"%s\",\"counterparty\":\"%s\",\"booked_at\":\"%s\","
                                .formatted(
                                        ++ids,
                                        account,
                                        BigDecimal.valueOf(cents, 2),
                                        currency,
                                        category,
                                        counterparty,
                                        booked)
                        + "\"status\":\"%s\",\"value_date\":\"%sZ\"}";
        LocalDate valued = day.plusDays(random.nextInt(3));
        writes.add(new Write(booked, "postings", "c", row.formatted("booked", valued)));
        int fate = cents > 0 ? -1 : random.nextInt(50);
        if (fate == 0 || fate == 1) {
            writes.add(new Write(
                    booked.plus(Duration.ofHours(20 + random.nextInt(200))),
                    "postings",
                    "u",
                    fate == 0 ? row.formatted("reversed", valued) : row.formatted("booked", day)));
        }
        return fate == 0 ? 0 : cents;
    }

    private void rate(Instant at, String currency, LocalDate day, int tenThousandths) {
        writes.add(new Write(
                at,
                "rates",
                "c",
                "{\"currency\":\"%s\",\"rate_date\":\"%sZ\",\"eur\":\"%s\"}"
                        .formatted(currency, day, BigDecimal.valueOf(tenThousandths, 4))));
    }

    private static Instant at(LocalDate day, int hour) {
        return day.atTime(hour, 0).toInstant(ZoneOffset.UTC);
    }

    private static String line(Write write, int position) {
        String source =
                "{\"connector\":\"postgresql\",\"name\":\"ledger\",\"schema\":\"public\",\"table\":\"%s\",\"ts_ms\":%d,\"txId\":%d,\"lsn\":%3$d}"
                        .formatted(write.table, write.at.toEpochMilli(), position);
        return "{\"op\":\"%s\",\"after\":%s,\"source\":%s,\"ts_ms\":%d}\n"
                .formatted(write.op, write.row, source, write.at.toEpochMilli());
    }
}
