package dev.stichtag.chaos;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Reads at the watermark from each pod in turn, through all faults, and notes every answer that is wrong. */
final class Reader implements AutoCloseable {
    private static final Fields REQUEST = Fields.of("as_of", "watermark")
            .and(
                    "requests",
                    List.of(
                            Fields.of("view", "ledger").and("entity", "transfer"),
                            Fields.of("view", "books").and("entity", "XXX")));

    final List<String> halfTransfers = new CopyOnWriteArrayList<>();
    final List<String> stepsBack = new CopyOnWriteArrayList<>();
    final AtomicLong answers = new AtomicLong();

    private final CompletableFuture<Void> done;
    private volatile boolean open = true;
    private volatile Instant newest = Instant.MIN;
    private volatile boolean losing;

    Reader(List<Member> pods) {
        done = CompletableFuture.runAsync(() -> run(pods), work -> new Thread(work).start());
    }

    private void run(List<Member> pods) {
        for (int turn = 0; open; turn++) {
            JsonValue answer = pods.get(turn % pods.size()).tryPost("/v1/features", REQUEST, Duration.ofSeconds(2));
            if (answer != null) {
                check(answer);
            }
            LockSupport.parkNanos(Duration.ofMillis(150).toNanos());
        }
    }

    private void check(JsonValue answer) {
        JsonValue ledger = answer.get("results").items().get(0).get("values");
        JsonValue books = answer.get("results").items().get(1).get("values");
        if (!ledger.get("total").text().matches("0(\\.00)?")
                || ledger.get("legs").number() != 2 * books.get("transfers").number()) {
            halfTransfers.add(answer.text());
        }
        Instant watermark = Instant.parse(answer.get("watermark").text());
        if (watermark.isBefore(newest) && !losing) {
            stepsBack.add("read " + watermark + " after " + newest);
        }
        newest = losing ? Instant.MIN : watermark;
        answers.incrementAndGet();
    }

    /** While the store loses batches, the watermark goes back with them. */
    void expectLoss(boolean expected) {
        losing = expected;
        newest = Instant.MIN;
    }

    @Override
    public void close() {
        open = false;
        done.join();
    }
}
