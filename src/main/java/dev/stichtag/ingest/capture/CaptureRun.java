package dev.stichtag.ingest.capture;

import dev.stichtag.history.StoredTable;
import dev.stichtag.ingest.BatchSpan;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.ingest.ValidatedRecord;
import dev.stichtag.ingest.capture.engine.Messages;
import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.value.Words;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** One life of Debezium's JVM. Each of its outputs becomes one batch, with the position after it, and is only then acknowledged. */
final class CaptureRun {
    /** A connector that streams sends a heartbeat every second. */
    private static final Duration SILENCE = Duration.ofMinutes(2);

    private final ChangeWriter writer;
    private final CaptureState state;
    private final CaptureState.Claim claim;
    private final Plan plan;
    private final DebeziumProcess debezium;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private volatile @Nullable String position;
    private volatile @Nullable Instant waitingSince;

    /**
     * @param snapshot the tables that it reads whole before anything else
     * @param streams false for a run that ends with its snapshot, and whose position means nothing
     */
    record Plan(Messages.Start start, List<StoredTable> snapshot, boolean streams) {}

    CaptureRun(ChangeWriter writer, CaptureState state, CaptureState.Claim claim, Plan plan) {
        this.writer = writer;
        this.state = state;
        this.claim = claim;
        this.plan = plan;
        try {
            debezium = DebeziumProcess.start();
        } catch (IOException e) {
            throw new SourceFailure("Cannot start Debezium: " + e.getMessage());
        }
        Thread thread = new Thread(this::run, "stichtag-capture");
        thread.setDaemon(true);
        thread.start();
    }

    private void run() {
        try (debezium) {
            relay(
                    new DataInputStream(new BufferedInputStream(debezium.from(), 1 << 16)),
                    new DataOutputStream(debezium.to()));
        } catch (IOException e) {
            ended.completeExceptionally(
                    new SourceFailure(
                            "Debezium's process has ended. If that repeats, give it more memory in STICHTAG_CAPTURE_JAVA_OPTS."));
        } catch (InterruptedException | RuntimeException | Error e) {
            ended.completeExceptionally(e);
        }
        ended.complete(null);
    }

    private void relay(DataInputStream in, DataOutputStream out) throws IOException, InterruptedException {
        plan.start.write(out);
        int history = plan.start.schemaHistory().size();
        boolean inSnapshot = !plan.snapshot.isEmpty();
        for (long step = 1; plan.streams || inSnapshot; step++) {
            waitingSince = position == null ? null : Instant.now();
            Messages.Output output = Messages.Output.read(in);
            waitingSince = null;
            if (output.failure() != null) {
                throw new SourceFailure("Debezium has stopped: " + Words.printable(output.failure()));
            }
            boolean endsSnapshot = inSnapshot && output.position() != null;
            store(output, step, history, endsSnapshot);
            inSnapshot &= !endsSnapshot;
            history += output.schemaHistory().size();
            position = plan.streams && output.position() != null ? output.position() : position;
            out.write(1);
            out.flush();
        }
    }

    private void store(Messages.Output output, long step, int historyFrom, boolean endsSnapshot)
            throws InterruptedException {
        Instant arrived = Instant.now();
        List<InputRecord> read = output.entries().stream()
                .map(entry -> new InputRecord(
                        new KafkaCoordinates(entry.topic(), null, null),
                        null,
                        entry.headers(),
                        entry.key(),
                        entry.value()))
                .toList();
        List<ValidatedRecord> records = writer.validate(read);
        ChangeWriter.Delivery delivery = new ChangeWriter.Delivery(
                true,
                Set.of(),
                (batch, outcomes) -> state.advance(
                                batch,
                                claim,
                                step,
                                plan.streams ? output.position() : null,
                                plan.streams ? output.schemaHistory() : List.of(),
                                historyFrom)
                        .chain(() -> endsSnapshot ? state.endSnapshot(batch, plan.snapshot) : Sequence.done()));
        while (true) {
            try {
                BatchSpan.around(read, arrived, writer.write(records, delivery))
                        .await()
                        .indefinitely();
                return;
            } catch (StoreFailures.Outage e) {
                if (stopped.await(1, TimeUnit.SECONDS)) {
                    throw e;
                }
            }
        }
    }

    /** The newest that this run has stored, if it streams. */
    @Nullable
    String position() {
        return position;
    }

    /**
     * Whether it goes on.
     *
     * @throws RuntimeException what has ended it, unless it has done all that it was to do
     */
    boolean isRunning() {
        Instant since = waitingSince;
        if (since != null && since.plus(SILENCE).isBefore(Instant.now())) {
            throw new SourceFailure("Debezium has sent nothing for " + SILENCE.toMinutes() + " minutes");
        }
        try {
            ended.getNow(null);
            return !ended.isDone();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    void stop() {
        stopped.countDown();
        IOUtils.closeQuietly(debezium);
    }
}
