package dev.stichtag.model;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.model.Ledger.Commit;
import dev.stichtag.model.Ledger.Edit;
import dev.stichtag.model.Ledger.Payment;
import dev.stichtag.value.Words;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One feature, as YAML for the service and as the plainest computation over what the source held. */
record Spec(String aggregate, Rows rows, Span span) {

    static final ZoneId ZONE = ZoneId.of("Europe/Berlin");
    static final Duration SLIDE = Duration.ofHours(6);
    static final Duration GRACE = Duration.ofMinutes(30);

    private static final List<String> AGGREGATES = List.of(
            "count(*)",
            "sum(amount)",
            "avg(amount)",
            "min(amount)",
            "max(amount)",
            "stddev(amount)",
            "count(distinct counterparty)",
            "first(amount)",
            "last(amount)",
            "percentile(amount, 0.3)",
            "count(counterparty)");

    enum Rows {
        ALIVE("where: status <> 'returned', time: booked_at"),
        SUPERSEDED("deletes: supersede, where: superseded or status = 'settled', time: booked_at"),
        CHANGES("over: changes, where: op <> 'u' or before.status <> status");

        private final String yaml;

        Rows(String yaml) {
            this.yaml = yaml;
        }
    }

    enum Span {
        ALL("zone: UTC"),
        SLIDING("sliding: 6h"),
        SO_FAR("cumulative: true"),
        TODAY("tumbling: 1d, zone: Europe/Berlin, grace: 30m"),
        THIS_MONTH("tumbling: 1mo, zone: Europe/Berlin, grace: 30m"),
        REVISED_DAY("tumbling: 1d, zone: Europe/Berlin, grace: 30m, read: closed, late: revise"),
        FROZEN_DAY("tumbling: 1d, zone: Europe/Berlin, grace: 30m, read: closed, late: freeze");

        private final String yaml;

        Span(String yaml) {
            this.yaml = yaml;
        }
    }

    /** Which rows an entity has at an instant, and the amount that a feature reads of each. */
    interface Scope {
        boolean holds(Payment row, Instant asOf);

        default @Nullable BigDecimal amount(Payment row, Instant asOf) {
            return row.amount();
        }

        static Scope account(long id) {
            return (row, asOf) -> row.account() == id;
        }
    }

    private record Item(
            @Nullable Instant time,
            long position,
            long id,
            @Nullable BigDecimal amount,
            @Nullable String counterparty) {}

    /** With one seed: all sums, and a third of the rest in which any two of aggregate, rows and span still meet. */
    static List<Spec> chosen() {
        return Seeds.isThorough() ? all() : usual();
    }

    static List<Spec> usual() {
        return all().stream()
                .filter(spec -> spec.aggregate.startsWith("sum")
                        || (AGGREGATES.indexOf(spec.aggregate) + spec.rows.ordinal() + spec.span.ordinal()) % 3 == 2)
                .toList();
    }

    private static List<Spec> all() {
        return Stream.of(Rows.values())
                .flatMap(rows -> Stream.of(Span.values())
                        .flatMap(span -> AGGREGATES.stream().map(aggregate -> new Spec(aggregate, rows, span))))
                .toList();
    }

    /** A view of the payments by account. */
    static String view(List<Spec> specs) {
        return "table: payments\nentity: account_id\nfeatures:\n"
                + specs.stream().map(Spec::yaml).collect(Collectors.joining());
    }

    String name() {
        return Words.lower(rows + "_" + span + "_" + aggregate.replaceAll("\\W+", "_"));
    }

    boolean isAdditive() {
        return aggregate.matches("(count|sum|avg)\\([^ ]+\\)");
    }

    String yaml() {
        return yaml("amount", "");
    }

    /** With an expression for the amount, and further keys. */
    String yaml(String amount, String keys) {
        return "  %s: {value: '%s', %s, %s%s}\n"
                .formatted(name(), aggregate.replace("amount", amount), rows.yaml, span.yaml, keys);
    }

    /**
     * @param stored the keys whose records have arrived
     * @param storedAtClosing those that had when the windows closed
     */
    @Nullable
    BigDecimal value(Ledger ledger, long account, Instant asOf, LongPredicate stored, LongPredicate storedAtClosing) {
        return value(ledger, Scope.account(account), asOf, stored, storedAtClosing);
    }

    @Nullable
    BigDecimal value(Ledger ledger, Scope scope, Instant asOf, LongPredicate stored, LongPredicate storedAtClosing) {
        LocalDate closedDay = LocalDate.ofInstant(asOf.minus(GRACE), ZONE).minusDays(1);
        LocalDate today = LocalDate.ofInstant(asOf, ZONE);
        Instant justAfter = asOf.plusNanos(1000);
        return switch (span) {
            case ALL -> aggregate(items(ledger, scope, asOf, stored));
            case SO_FAR -> within(items(ledger, scope, asOf, stored), Instant.MIN, justAfter);
            case SLIDING -> within(items(ledger, scope, asOf, stored), justAfter.minus(SLIDE), justAfter);
            case TODAY -> within(items(ledger, scope, asOf, stored), start(today), justAfter);
            case THIS_MONTH -> within(items(ledger, scope, asOf, stored), start(today.withDayOfMonth(1)), justAfter);
            case REVISED_DAY -> day(ledger, scope, closedDay, asOf, stored);
            case FROZEN_DAY -> day(ledger, scope, closedDay, closes(closedDay), storedAtClosing);
        };
    }

    @Nullable
    BigDecimal day(Ledger ledger, long account, LocalDate day, Instant asOf, LongPredicate stored) {
        return day(ledger, Scope.account(account), day, asOf, stored);
    }

    private @Nullable BigDecimal day(Ledger ledger, Scope scope, LocalDate day, Instant asOf, LongPredicate stored) {
        return within(items(ledger, scope, asOf, stored), start(day), start(day.plusDays(1)));
    }

    static Instant start(LocalDate day) {
        return day.atStartOfDay(ZONE).toInstant();
    }

    static Instant closes(LocalDate day) {
        return start(day.plusDays(1)).plus(GRACE);
    }

    private List<Item> items(Ledger ledger, Scope scope, Instant asOf, LongPredicate stored) {
        List<Commit> past = ledger.commits.stream()
                .filter(commit -> !commit.at().isAfter(asOf))
                .toList();
        List<Item> items = new ArrayList<>();
        if (rows == Rows.CHANGES) {
            for (Edit edit :
                    past.stream().flatMap(commit -> commit.edits().stream()).toList()) {
                Payment after = edit.after();
                if (scope.holds(after == null ? edit.before() : after, asOf)
                        && (edit.before() == null
                                || after == null
                                || !edit.before().status().equals(after.status()))) {
                    items.add(new Item(
                            edit.at(),
                            edit.position(),
                            edit.id(),
                            after == null ? null : scope.amount(after, asOf),
                            after == null ? null : after.counterparty()));
                }
            }
        } else if (!past.isEmpty()) {
            Commit state = past.get(past.size() - 1);
            Stream.concat(
                            state.alive().stream()
                                    .filter(row -> rows == Rows.ALIVE
                                            ? !row.status().equals("returned")
                                            : row.status().equals("settled")),
                            rows == Rows.ALIVE ? Stream.empty() : state.deleted().stream())
                    .filter(row -> scope.holds(row, asOf))
                    .forEach(row -> items.add(
                            new Item(row.bookedAt(), 0, row.id(), scope.amount(row, asOf), row.counterparty())));
        }
        return items.stream().filter(item -> stored.test(item.id)).toList();
    }

    private @Nullable BigDecimal within(List<Item> items, Instant from, Instant until) {
        return aggregate(items.stream()
                .filter(item -> item.time != null && !item.time.isBefore(from) && item.time.isBefore(until))
                .toList());
    }

    private @Nullable BigDecimal aggregate(List<Item> items) {
        Stream<String> counterparties = items.stream().map(Item::counterparty).filter(Objects::nonNull);
        Stream<BigDecimal> inTime = items.stream()
                .filter(item -> item.time != null && item.amount != null)
                .sorted(Comparator.comparing(Item::time)
                        .thenComparingLong(Item::position)
                        .thenComparingLong(Item::id))
                .map(Item::amount);
        return switch (aggregate) {
            case "count(*)" -> BigDecimal.valueOf(items.size());
            case "count(counterparty)" -> BigDecimal.valueOf(counterparties.count());
            case "count(distinct counterparty)" ->
                BigDecimal.valueOf(counterparties.distinct().count());
            case "first(amount)" -> inTime.findFirst().orElse(null);
            case "last(amount)" -> inTime.reduce((earlier, later) -> later).orElse(null);
            default ->
                ofAmounts(items.stream()
                        .map(Item::amount)
                        .filter(Objects::nonNull)
                        .toList());
        };
    }

    private @Nullable BigDecimal ofAmounts(List<BigDecimal> amounts) {
        BigDecimal sum = amounts.stream().reduce(BigDecimal.ZERO, BigDecimal::add);
        if (aggregate.equals("sum(amount)")) {
            return sum;
        }
        int n = amounts.size();
        if (n == 0) {
            return null;
        }
        BigDecimal mean = sum.divide(BigDecimal.valueOf(n), MathContext.DECIMAL128);
        return switch (aggregate) {
            case "avg(amount)" -> mean;
            case "min(amount)" -> Collections.min(amounts);
            case "max(amount)" -> Collections.max(amounts);
            case "stddev(amount)" ->
                n < 2
                        ? null
                        : amounts.stream()
                                .map(amount -> amount.subtract(mean).pow(2))
                                .reduce(BigDecimal.ZERO, BigDecimal::add)
                                .divide(BigDecimal.valueOf(n - 1), MathContext.DECIMAL128)
                                .sqrt(MathContext.DECIMAL128);
            default -> percentile(amounts.stream().sorted().toList());
        };
    }

    private static BigDecimal percentile(List<BigDecimal> sorted) {
        int tenths = 3 * (sorted.size() - 1);
        BigDecimal below = sorted.get(tenths / 10);
        return tenths % 10 == 0
                ? below
                : below.add(sorted.get(tenths / 10 + 1).subtract(below).multiply(BigDecimal.valueOf(tenths % 10, 1)));
    }

    /** Averages and deviations do not end, and PostgreSQL keeps at least sixteen digits of them. All else is exact. */
    boolean agrees(@Nullable BigDecimal expected, JsonValue found) {
        if (expected == null || found.isNull()) {
            return expected == null && found.isNull();
        }
        BigDecimal error = expected.subtract(new BigDecimal(found.text())).abs();
        return aggregate.matches("(avg|stddev).*") ? error.compareTo(new BigDecimal("1e-9")) < 0 : error.signum() == 0;
    }
}
