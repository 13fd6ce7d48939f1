package dev.stichtag.model;

import dev.stichtag.harness.Event;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A seeded source database. It keeps what it held after each commit, which is the truth, and the records that Debezium
 * would have sent. It knows nothing of positions, ranks or deltas beyond writing them down.
 */
final class Ledger {
    /** The days around the start of summer time in Berlin. */
    static final Instant OPENING = Instant.parse("2026-03-28T12:00:00Z");

    static final List<Long> ACCOUNTS = List.of(1L, 2L);

    /** Keys from here on never change, so that a test can hold all their records back. */
    static final long FIRST_LAGGING_KEY = 10_000;

    private static final String UNAVAILABLE = "__debezium_unavailable_value";

    final List<Commit> commits = new ArrayList<>();
    final List<Event> events = new ArrayList<>();

    private final Random random;
    private final Map<Long, Payment> alive = new TreeMap<>();
    private final Map<Long, Payment> deleted = new TreeMap<>();
    private List<Edit> edits = new ArrayList<>();
    private Instant now = OPENING;
    private long position = 1000;

    /** @param written when this version was committed or read */
    record Payment(
            long id,
            long account,
            BigDecimal amount,
            String status,
            @Nullable String counterparty,
            @Nullable Instant bookedAt,
            Instant written) {}

    record Edit(
            Instant at,
            long position,
            long id,
            @Nullable Payment before,
            @Nullable Payment after) {}

    record Commit(Instant at, List<Payment> alive, List<Payment> deleted, List<Edit> edits) {}

    Ledger(long seed, int transactions) {
        random = new Random(seed);
        LongStream.range(1, 6).forEach(id -> alive.put(id, fresh(id)));
        snapshot();
        for (int i = 0; i < transactions; i++) {
            // Whole minutes, so that commits, bookings and window edges often coincide.
            now = now.plus(Duration.ofMinutes(15L * (1 + random.nextInt(6))));
            if (random.nextInt(50) == 0) {
                snapshot();
                continue;
            }
            for (int statements = 1 + random.nextInt(3); statements > 0; statements--) {
                statement();
            }
            commit();
        }
    }

    /** What it held, had no version that names an account ever been there. A row that came from there has none before. */
    void erase(long account) {
        commits.replaceAll(commit -> new Commit(
                commit.at,
                commit.alive.stream().filter(row -> row.account != account).toList(),
                commit.deleted.stream().filter(row -> row.account != account).toList(),
                commit.edits.stream()
                        .filter(edit -> (edit.after == null ? edit.before : edit.after).account != account)
                        .map(edit -> edit.before != null && edit.before.account == account
                                ? new Edit(edit.at, edit.position, edit.id, edit.after, edit.after)
                                : edit)
                        .toList()));
    }

    Instant closing() {
        return now;
    }

    /** One instant after the end, and then both sides of commits and of the edges of windows. */
    List<Instant> instants(Random choice) {
        List<Instant> instants = new ArrayList<>(List.of(closing().plus(Duration.ofDays(1))));
        for (int i = 0; i < 3; i++) {
            Instant commit = commits.get(choice.nextInt(commits.size())).at();
            LocalDate day = i == 0 ? LocalDate.of(2026, 3, 29) : LocalDate.ofInstant(commit, Spec.ZONE);
            Stream.of(commit, commit.plus(Spec.SLIDE), i == 1 ? Spec.start(day) : Spec.closes(day))
                    .forEach(edge -> instants.addAll(List.of(edge, edge.minusNanos(1000))));
        }
        return instants;
    }

    private void snapshot() {
        alive.replaceAll(
                (id, row) -> new Payment(id, row.account, row.amount, row.status, row.counterparty, row.bookedAt, now));
        alive.values().forEach(row -> send("r", row.id, row, false));
        commit();
    }

    private void commit() {
        commits.add(new Commit(now, List.copyOf(alive.values()), List.copyOf(deleted.values()), edits));
        edits = new ArrayList<>();
    }

    private void statement() {
        position += 1 + random.nextInt(50);
        int choice = random.nextInt(200);
        long id = 1 + random.nextInt(20) + (random.nextInt(10) == 0 ? FIRST_LAGGING_KEY : 0);
        Payment old = alive.get(id);
        long otherId = 1 + random.nextInt(20);
        if (choice < 2) {
            List.copyOf(alive.keySet()).forEach(key -> edit(key, null));
            events.add(stamp(Event.truncate("payments", 0)));
        } else if (old == null) {
            send("c", id, edit(id, fresh(id)), false);
        } else if (choice < 40) {
            send("d", id, edit(id, null), false);
        } else if (choice < 70 && id < FIRST_LAGGING_KEY && !alive.containsKey(otherId)) {
            send("d", id, edit(id, null), false);
            send(
                    "c",
                    otherId,
                    edit(
                            otherId,
                            new Payment(
                                    otherId, old.account, old.amount, old.status, old.counterparty, old.bookedAt, now)),
                    true);
        } else {
            Payment other = fresh(id);
            boolean sameCounterparty = random.nextBoolean();
            send(
                    "u",
                    id,
                    edit(
                            id,
                            new Payment(
                                    id,
                                    random.nextInt(5) == 0 ? other.account : old.account,
                                    random.nextBoolean() ? other.amount : old.amount,
                                    other.status,
                                    sameCounterparty ? old.counterparty : other.counterparty,
                                    random.nextInt(4) == 0 ? other.bookedAt : old.bookedAt,
                                    now)),
                    sameCounterparty);
        }
    }

    private Payment fresh(long id) {
        Instant booked = switch (random.nextInt(10)) {
            case 0 -> null;
            case 1, 2 -> now.minus(Duration.ofMinutes(15L * random.nextInt(200)));
            case 3 -> now.plus(Duration.ofMinutes(5L * random.nextInt(100)));
            default -> now;
        };
        return new Payment(
                id,
                ACCOUNTS.get(random.nextInt(ACCOUNTS.size())),
                BigDecimal.valueOf(random.nextInt(200_000) - 20_000, 2),
                List.of("pending", "settled", "settled", "returned").get(random.nextInt(4)),
                random.nextInt(8) == 0 ? null : "shop-" + random.nextInt(6),
                booked,
                now);
    }

    private @Nullable Payment edit(long id, @Nullable Payment after) {
        Payment before = after == null ? alive.remove(id) : alive.put(id, after);
        deleted.compute(id, (key, earlier) -> after == null ? before : null);
        edits.add(new Edit(now, position, id, before, after));
        return after;
    }

    private void send(String op, long id, @Nullable Payment row, boolean counterpartyUnchanged) {
        events.add(stamp(
                row == null
                        ? Event.delete("payments", 0, id)
                        : Event.payment(op, 0, id, row.account, row.amount.toPlainString(), row.status)
                                .with(
                                        "counterparty",
                                        counterpartyUnchanged && row.counterparty != null
                                                ? UNAVAILABLE
                                                : row.counterparty)
                                .with("booked_at", row.bookedAt)));
    }

    private Event stamp(Event event) {
        return event.committed(now).atPosition(position).inTransaction(commits.size());
    }
}
