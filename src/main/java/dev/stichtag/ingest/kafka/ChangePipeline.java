package dev.stichtag.ingest.kafka;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.watermark.Partition;
import dev.stichtag.history.watermark.StoredOffsets;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.ingest.ValidatedRecord;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.store.Sequence;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The whole way from Kafka to the store. It asks for a poll only while its {@link PollBudget} has
 * room, so the later ones are decoded while the earlier ones commit, and a slow store pauses the consumer. No thread waits
 * for the store.
 */
public final class ChangePipeline implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(ChangePipeline.class);
    private static final int QUEUES = 3;
    private static final Duration CLOSING_PATIENCE = Duration.ofSeconds(20);

    private final ChangeWriter writer;
    private final StoredOffsets offsets;
    private final Consumer<Set<Partition>> onFenced;
    private final Outages outages = new Outages();
    private final List<BatchQueue> queues =
            Stream.generate(() -> new BatchQueue(this::write)).limit(QUEUES).toList();
    /** Decoding is half of the work. More threads would only push each other's records out of the processor's cache. */
    private final ExecutorService decoders = Executors.newFixedThreadPool(
            Math.max(1, Runtime.getRuntime().availableProcessors() / 2), work -> new Thread(work, "stichtag-decoder"));

    private volatile @Nullable Throwable halt;

    /**
     * What one poll of Kafka gave.
     *
     * @param acknowledge tells Kafka, once all its records are stored
     */
    public record Poll(List<InputRecord> records, Supplier<Uni<Void>> acknowledge) {}

    /** @param onFenced told, on a worker, of partitions whose offsets another pod has claimed */
    public ChangePipeline(ChangeWriter writer, StoredOffsets offsets, Consumer<Set<Partition>> onFenced) {
        this.writer = writer;
        this.offsets = offsets;
        this.onFenced = onFenced;
    }

    /** Gives each poll once it is stored and acknowledged. */
    public Multi<Poll> run(Multi<Poll> polls) {
        PollBudget budget = new PollBudget();
        return polls.onItem()
                .transformToUniAndConcatenate(poll -> {
                    int weight = PollBudget.weightOf(poll.records);
                    Uni<Boolean> room = budget.take(weight);
                    Uni<Poll> passing = Sequence.started(pass(poll).eventually(() -> budget.release(weight)));
                    return room.map(free -> passing);
                })
                .onItem()
                .transformToUni(passing -> passing)
                .merge(PollBudget.FULL);
    }

    /** The poll takes its turn in each queue at once, since decoding may end in another order. */
    private Uni<Poll> pass(Poll poll) {
        Map<BatchQueue, List<InputRecord>> byQueue =
                poll.records.stream().collect(Collectors.groupingBy(this::queueOf));
        List<BatchQueue.Turn> turns = byQueue.entrySet().stream()
                .map(each -> each.getKey().takeTurn(each.getValue()))
                .toList();
        return Multi.createFrom()
                .iterable(turns)
                .onItem()
                .transformToUniAndMerge(turn -> decodeAndCheck(turn.records())
                        .chain(turn::write)
                        .onFailure()
                        .recoverWithUni(failure -> stop(failure, turn)))
                .onItem()
                .ignoreAsUni()
                .chain(poll.acknowledge::get)
                .replaceWith(poll);
    }

    /** A partition always takes the same queue, so a stored offset never passes a record that is not stored. */
    private BatchQueue queueOf(InputRecord record) {
        return queues.get(Math.floorMod(
                requireNonNull(record.topic()).hashCode()
                        + requireNonNull(record.coordinates().partition()),
                QUEUES));
    }

    private Uni<List<ValidatedRecord>> decodeAndCheck(List<InputRecord> records) {
        return outages.despite(
                Uni.createFrom().item(() -> writer.validate(records)).runSubscriptionOn(decoders));
    }

    /** One batch: the records, and the offsets after them. */
    private Uni<Void> write(List<ValidatedRecord> records, SortedMap<Partition, Long> next) {
        Set<Partition> fenced = new HashSet<>();
        return outages.despite(writer.write(
                        records,
                        new ChangeWriter.Delivery(
                                true,
                                Set.of(),
                                (batch, outcomes) ->
                                        offsets.advance(batch, next).invoke(fenced::addAll))))
                .invoke(() -> onFenced.accept(fenced))
                .replaceWithVoid();
    }

    /** Nothing after a failure is stored or acknowledged. */
    private synchronized Uni<Void> stop(Throwable failure, BatchQueue.Turn turn) {
        queues.forEach(BatchQueue::close);
        if (halt == null && !outages.isClosed()) {
            halt = failure;
            LOG.errorf(
                    failure,
                    "Consumption halts at %s, since a batch cannot be written. Nothing is lost.",
                    turn.records().get(0).coordinates());
        }
        return Uni.createFrom().nothing();
    }

    /** Why writing has stopped for good, or null. */
    public @Nullable Throwable halt() {
        return halt;
    }

    Outages outages() {
        return outages;
    }

    /** Lets the batches under way finish. What is only queued is read again from Kafka. */
    @Override
    public void close() {
        outages.close();
        queues.forEach(BatchQueue::close);
        decoders.shutdown();
        CompletableFuture.allOf(queues.stream().map(BatchQueue::running).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, CLOSING_PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
    }
}
