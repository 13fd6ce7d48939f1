package dev.stichtag.benchmark;

import dev.stichtag.harness.Event;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Half a year of made-up cards for {@code examples/fraud}, up to an hour ago. A few cards make many of the payments. */
final class CardHistory {
    static final int PAYMENTS = Rig.CHANGES * 3 / 10;
    static final int CARDS = PAYMENTS / 100;

    /** The first column of each is its key. */
    static final Map<String, String> TABLES = Map.of(
            "customers",
            "id bigint, risk_tier text",
            "cards",
            "id bigint, customer_id bigint, status text",
            "rates",
            "currency text, eur numeric(10,4)",
            "logins",
            "id bigint, customer_id bigint, created_at timestamptz",
            "payments",
            "id bigint, card_id bigint, counterparty text, amount numeric(18,2), currency text, status text, booked_at timestamptz");

    private static final int CUSTOMERS = CARDS * 2 / 3;
    private static final long DAY = Duration.ofDays(1).toSeconds();
    private static final long LENGTH = 180 * DAY;

    private final Instant start = Instant.now().truncatedTo(ChronoUnit.SECONDS).minusSeconds(LENGTH + 3600);
    private final Random random = new Random(1);
    private final List<Version> versions = new ArrayList<>();
    private final List<String> labels = new ArrayList<>();
    private final long[] holders = new long[CARDS];
    private long position = 1000;

    record Version(String table, String op, Instant from, List<Object> values) {}

    CardHistory() {
        for (long customer = 0; customer < CUSTOMERS; customer++) {
            add("customers", "c", 0, customer, "low");
            if (customer % 10 == 0) {
                add("customers", "u", sometime(), customer, "high");
            }
        }
        for (int card = 0; card < CARDS; card++) {
            holders[card] = random.nextInt(CUSTOMERS);
            add("cards", "c", 0, card, holders[card], "active");
            if (card % 10 == 0) {
                add(
                        "cards",
                        "u",
                        sometime(),
                        card,
                        card % 20 == 0 ? holders[card] : (holders[card] + 1) % CUSTOMERS,
                        "blocked");
            }
        }
        add("rates", "c", 0, "EUR", "1.0000");
        for (long day = 0; day < LENGTH; day += DAY) {
            for (String currency : List.of("USD", "GBP")) {
                add(
                        "rates",
                        day == 0 ? "c" : "u",
                        day,
                        currency,
                        BigDecimal.valueOf(8000 + random.nextInt(4000), 4).toString());
            }
        }
        for (int login = 0; login < PAYMENTS / 5; login++) {
            long second = sometime();
            add(
                    "logins",
                    "c",
                    second,
                    login,
                    random.nextInt(CUSTOMERS),
                    start.plusSeconds(second).toString());
        }
        addPayments();
        versions.sort(Comparator.comparing(Version::from));
    }

    private void addPayments() {
        double[] shares = DoubleStream.generate(() -> Math.exp(random.nextGaussian()))
                .limit(CARDS)
                .toArray();
        Arrays.parallelPrefix(shares, Double::sum);
        long[] seconds =
                LongStream.generate(this::sometime).limit(PAYMENTS).sorted().toArray();
        for (int id = 0; id < PAYMENTS; id++) {
            int card = -1 - Arrays.binarySearch(shares, random.nextDouble() * shares[CARDS - 1]);
            List<Object> row = payment(id, card, start.plusSeconds(seconds[id]));
            Map<Long, String> statuses = new TreeMap<>(Map.of(0L, "settled"));
            if (id % 10 < 3) {
                statuses.putAll(Map.of(0L, "pending", 1 + random.nextLong(DAY), "settled"));
            }
            if (id % 100 == 7) {
                statuses.put(random.nextLong(2 * DAY, 20 * DAY), "charged_back");
            }
            for (Map.Entry<Long, String> status : statuses.entrySet()) {
                row.set(5, status.getValue());
                add("payments", status.getKey() == 0 ? "c" : "u", seconds[id] + status.getKey(), row.toArray());
            }
            if (seconds[id] > LENGTH * 2 / 3) {
                labels.add(
                        id + "," + card + "," + holders[card] + "," + row.get(3) + "," + row.get(2) + "," + row.get(6));
            }
        }
    }

    private List<Object> payment(long id, int card, Instant booked) {
        return Arrays.asList(
                id,
                card,
                "shop-" + (card + (int) (10 * random.nextExponential())) % 1000,
                BigDecimal.valueOf(1 + (long) (3300 * Math.exp(random.nextGaussian())), 2)
                        .toString(),
                random.nextInt(5) > 0 ? "EUR" : random.nextBoolean() ? "USD" : "GBP",
                "settled",
                booked.toString());
    }

    private long sometime() {
        return random.nextLong(1, LENGTH);
    }

    private void add(String table, String op, long second, Object... values) {
        if (second < LENGTH) {
            versions.add(new Version(table, op, start.plusSeconds(second), List.of(values)));
        }
    }

    List<Version> versions() {
        return versions;
    }

    /** To whom a card was issued. */
    long holder(int card) {
        return holders[card];
    }

    List<Version> paymentsOfNow(int count) {
        Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        return IntStream.range(0, count)
                .mapToObj(i ->
                        new Version("payments", "c", now, payment(PAYMENTS + position + i, random.nextInt(CARDS), now)))
                .toList();
    }

    static List<String> columns(String table) {
        return Stream.of(TABLES.get(table).split(", "))
                .map(column -> column.split(" ")[0])
                .toList();
    }

    /** For {@code POST /v1/changes}, each at the next position of the log. */
    byte[] changes(List<Version> some) {
        StringBuilder lines = new StringBuilder();
        for (Version version : some) {
            Fields row = new Fields();
            columns(version.table).forEach(column -> row.put(column, version.values.get(row.size())));
            lines.append(Json.write(Event.of(version.table, version.op, ++position, 0, row)
                            .committed(version.from)
                            .envelope()))
                    .append('\n');
        }
        return lines.toString().replace("\"bank\"", "\"cards\"").getBytes(StandardCharsets.UTF_8);
    }

    /** A table's versions as CSV, each with the start and the end of its validity. */
    List<String> history(String table) {
        Map<Object, String> ends = new HashMap<>();
        List<String> lines = new ArrayList<>();
        for (int i = versions.size() - 1; i >= 0; i--) {
            Version version = versions.get(i);
            if (version.table.equals(table)) {
                String end = Objects.requireNonNullElse(
                        ends.put(version.values.get(0).toString(), version.from.toString()), "infinity");
                lines.add(version.values.stream().map(Object::toString).collect(Collectors.joining(",")) + ","
                        + version.from + "," + end);
            }
        }
        Collections.reverse(lines);
        return lines;
    }

    /** The payments of the last 60 days as CSV, so many times over. */
    List<String> labels(int times) {
        return Stream.concat(
                        Stream.of("payment_id,card_id,customer_id,amount,counterparty,event_timestamp"),
                        Collections.nCopies(times, labels).stream().flatMap(List::stream))
                .toList();
    }
}
