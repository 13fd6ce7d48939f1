import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Makes up six weeks of a card issuer, and compares two training sets. README.md walks through it. */
public final class Fraud {
    private static final Instant OPENING = Instant.parse("2026-01-01T00:00:00Z");
    private static final int DAYS = 42;
    private static final int LIVE_DAYS = 8;
    private static final String HEADER = "payment_id,card_id,customer_id,amount,counterparty,event_timestamp,is_fraud";
    private static final int FIRST_LABELLED_DAY = 30;
    private static final Instant CDC_STARTS = Instant.parse("2026-02-05T12:00:00Z");
    private static final int CUSTOMERS = 12;
    private static final int CARDS = 20;

    private final Random random = new Random(1);
    private final List<Write> writes = new ArrayList<>();
    private final List<String> labels = new ArrayList<>();
    private final int[] holders = new int[CARDS + 1];
    private int payments;

    /** One committed version of a row. */
    private record Write(Instant at, String table, String key, String row) {}

    public static void main(String[] arguments) throws IOException {
        if (arguments.length == 2 && arguments[0].equals("generate")) {
            new Fraud().generate(Files.createDirectories(Path.of(arguments[1])));
        } else if (arguments.length == 3 && arguments[0].equals("compare")) {
            compare(Files.readAllLines(Path.of(arguments[1])), Files.readAllLines(Path.of(arguments[2])));
        } else {
            System.err.println("Usage: java Fraud.java generate FOLDER | compare EXACT.csv NAIVE.csv");
            System.exit(2);
        }
    }

    private void generate(Path folder) throws IOException {
        for (int customer = 1; customer <= CUSTOMERS; customer++) {
            customer(OPENING, customer, "low");
        }
        for (int card = 1; card <= CARDS; card++) {
            holders[card] = 1 + card % CUSTOMERS;
            card(OPENING, card, "active");
        }
        rate(OPENING, "EUR", 10_000);
        for (int day = 0; day < DAYS; day++) {
            day(day);
        }
        for (int id = 1; id <= 5 * DAYS; id++) {
            Instant at = OPENING.plusSeconds(id == 1 ? 0 : random.nextInt(DAYS * 86_400));
            writes.add(new Write(at, "logins", Integer.toString(id),
                    "\"id\":" + id + ",\"customer_id\":" + (1 + random.nextInt(CUSTOMERS)) + ",\"created_at\":\"" + at + "\""));
        }
        writes.sort(Comparator.comparing(Write::at));
        for (String table : List.of("customers", "cards", "rates", "payments")) {
            Files.write(folder.resolve(table + ".csv"), historyTable(table));
        }
        int streamed = streamed().size();
        Files.write(folder.resolve("changes.jsonl"), envelopes(streamed(), CDC_STARTS));
        Files.write(folder.resolve("today.jsonl"), envelopes(today(), Instant.MIN));
        labels.add(0, HEADER);
        Files.write(folder.resolve("labels.csv"), labels);
        System.out.println("Wrote " + writes.size() + " changes and " + (labels.size() - 1) + " labels.");

        labels.subList(1, labels.size()).clear();
        for (int day = DAYS; day < DAYS + LIVE_DAYS; day++) {
            day(day);
        }
        writes.sort(Comparator.comparing(Write::at));
        Files.write(folder.resolve("live.jsonl"), envelopes(streamed(), CDC_STARTS).stream().skip(streamed).toList());
        Files.write(folder.resolve("live.csv"), labels);
    }

    /** Cards 1 to 4 are stolen one after the other, and in the live days 5 to 8. Card 20 changes hands. */
    private void day(int day) {
        Instant midnight = OPENING.plus(Duration.ofDays(day));
        rate(midnight, "USD", 9000 + random.nextInt(400));
        if (day == 36) {
            holders[CARDS] = 1;
            card(midnight, CARDS, "active");
        }
        for (int card = 1; card <= CARDS; card++) {
            int stolenOn = card <= 4 ? FIRST_LABELLED_DAY + 2 * card : card <= 8 ? DAYS + 2 * (card - 5) : Integer.MAX_VALUE;
            Instant at = midnight.plusSeconds(1 + random.nextInt(80_000));
            if (day == stolenOn) {
                steal(at, card);
            } else if (day < stolenOn && random.nextBoolean()) {
                pay(at, card, "shop-" + random.nextInt(8), 500 + random.nextInt(9000), random.nextInt(6) == 0 ? "USD" : "EUR", null);
            }
        }
    }

    /** The issuer learns of it two days later. */
    private void steal(Instant at, int card) {
        Instant reported = at.plus(Duration.ofDays(2));
        for (int i = 0; i < 4; i++) {
            pay(at.plusSeconds(70L * i), card, "web-" + random.nextInt(3), 20_000 + random.nextInt(60_000), "USD", reported);
        }
        card(reported, card, "blocked");
        customer(reported, holders[card], "high");
    }

    private void pay(Instant at, int card, String counterparty, int cents, String currency, Instant chargedBack) {
        String id = Integer.toString(++payments);
        BigDecimal amount = BigDecimal.valueOf(cents, 2);
        String row = "\"id\":" + id + ",\"card_id\":" + card + ",\"counterparty\":\"" + counterparty + "\",\"amount\":\"" + amount
                + "\",\"currency\":\"" + currency + "\",\"booked_at\":\"" + at + "\",\"status\":";
        writes.add(new Write(at, "payments", id, row + "\"settled\""));
        if (chargedBack != null) {
            writes.add(new Write(chargedBack, "payments", id, row + "\"charged_back\""));
        }
        if (at.isAfter(OPENING.plus(Duration.ofDays(FIRST_LABELLED_DAY)))) {
            labels.add(id + "," + card + "," + holders[card] + "," + amount + "," + counterparty + "," + at + "," + (chargedBack != null));
        }
    }

    private void customer(Instant at, int id, String tier) {
        writes.add(new Write(at, "customers", Integer.toString(id), "\"id\":" + id + ",\"risk_tier\":\"" + tier + "\""));
    }

    private void card(Instant at, int id, String status) {
        writes.add(new Write(at, "cards", Integer.toString(id), "\"id\":" + id + ",\"customer_id\":" + holders[id] + ",\"status\":\"" + status + "\""));
    }

    private void rate(Instant at, String currency, int tenThousandths) {
        writes.add(new Write(at, "rates", currency, "\"currency\":\"" + currency + "\",\"eur\":\"" + BigDecimal.valueOf(tenThousandths, 4) + "\""));
    }

    /** A table's versions until CDC starts, as a warehouse keeps them. No value has a comma. */
    private List<String> historyTable(String table) {
        List<Write> versions = writes.stream().filter(write -> write.table.equals(table) && write.at.isBefore(CDC_STARTS)).toList();
        List<String> lines = new ArrayList<>(List.of(versions.get(0).row.replaceAll("\"(\\w+)\":[^,]*", "$1") + ",valid_from,valid_to"));
        for (Write version : versions) {
            String until = versions.stream().filter(next -> next.key.equals(version.key) && next.at.isAfter(version.at))
                    .map(next -> next.at.toString()).findFirst().orElse("");
            lines.add(version.row.replaceAll("\"\\w+\":", "") + "," + version.at + "," + until);
        }
        return lines;
    }

    /** A snapshot of the rows as CDC starts, and every write after it. */
    private List<Write> streamed() {
        Map<String, Write> snapshot = new LinkedHashMap<>();
        writes.stream().filter(write -> write.at.isBefore(CDC_STARTS))
                .forEach(write -> snapshot.put(write.table + " " + write.key, new Write(CDC_STARTS, write.table, write.key, write.row)));
        List<Write> streamed = new ArrayList<>(snapshot.values());
        writes.stream().filter(write -> write.at.isAfter(CDC_STARTS)).forEach(streamed::add);
        return streamed;
    }

    /** Each row as it is today, as if it had been so since it was created. A warehouse's copy knows no more. */
    private List<Write> today() {
        Map<String, Write> rows = new LinkedHashMap<>();
        for (Write write : writes) {
            rows.merge(write.table + " " + write.key, write, (first, last) -> new Write(first.at, last.table, last.key, last.row));
        }
        return List.copyOf(rows.values());
    }

    /** As Debezium's PostgreSQL connector sends them, each in a transaction of its own. */
    private static List<String> envelopes(List<Write> writes, Instant snapshot) {
        List<String> lines = new ArrayList<>();
        Map<String, Write> seen = new LinkedHashMap<>();
        for (Write write : writes) {
            boolean first = seen.put(write.table + " " + write.key, write) == null;
            String op = write.at.equals(snapshot) ? "r" : first ? "c" : "u";
            int position = 1000 + lines.size();
            lines.add("{\"op\":\"" + op + "\",\"before\":null,\"after\":{" + write.row + "},\"source\":{\"connector\":\"postgresql\","
                    + "\"name\":\"cards\",\"schema\":\"public\",\"table\":\"" + write.table + "\",\"txId\":" + position + ",\"lsn\":" + position
                    + ",\"ts_ms\":" + write.at.toEpochMilli() + "},\"ts_ms\":" + write.at.toEpochMilli() + "}");
        }
        return lines;
    }

    private static void compare(List<String> exact, List<String> naive) {
        if (exact.size() != naive.size() || !exact.get(0).equals(naive.get(0))) {
            System.err.println("The two sets must have the same labels and features.");
            System.exit(1);
        }
        String[] columns = cells(exact.get(0));
        int[] leaks = new int[columns.length];
        for (int line = 1; line < exact.size(); line++) {
            String[] right = cells(exact.get(line));
            String[] leaky = cells(naive.get(line));
            for (int column = 0; column < columns.length; column++) {
                leaks[column] += right[column].equals(leaky[column]) ? 0 : 1;
            }
        }
        int values = 0;
        int leaked = 0;
        for (int column = 0; column < columns.length; column++) {
            if (columns[column].contains("__")) {
                values += exact.size() - 1;
                leaked += leaks[column];
                System.out.printf("%5d  %s%n", leaks[column], columns[column]);
            }
        }
        System.out.println("Today's rows leak the future into " + leaked + " of " + values + " values.");
    }

    /** Splits at the commas that stand outside quotes. */
    private static String[] cells(String line) {
        return line.split(",(?=(?:[^\"]*\"[^\"]*\")*[^\"]*$)", -1);
    }
}
