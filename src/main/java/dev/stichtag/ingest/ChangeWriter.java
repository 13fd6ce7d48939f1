package dev.stichtag.ingest;

import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.events.FeatureEvents;
import dev.stichtag.history.EntityIndexes;
import dev.stichtag.history.HistoryAppender;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.RecordRedactor;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.Message;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreWriter;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The one way into history. What returns no {@code Uni} is not for the event loop. */
public final class ChangeWriter {
    public static final Function<Batch, Uni<?>> NOTHING_MORE = batch -> Sequence.done();

    private static final int MAX_ATTEMPTS = 8;

    private final StoreWriter store;
    private final RecordValidator validator;
    private final EntityIndexes entityIndexes;
    private final Evaluator evaluator;
    private final Definitions definitions;
    private final ReadSnapshots snapshots;
    private final IngestMetrics reporter;

    /** What a caller adds to the batch, after its changes and before its commit. It may run more than once. */
    public interface BeforeCommit {
        Uni<?> run(Batch batch, List<Outcome> outcomes);
    }

    /** @param streamed whether the records come from Kafka */
    public record Delivery(boolean streamed, Set<Integer> tablesAlone, BeforeCommit beforeCommit) {}

    public ChangeWriter(
            StoreWriter store,
            Project project,
            StoredCatalog catalog,
            EntityIndexes entityIndexes,
            Evaluator evaluator,
            Definitions definitions,
            ReadSnapshots snapshots,
            MeterRegistry meters) {
        this.store = store;
        this.entityIndexes = entityIndexes;
        this.evaluator = evaluator;
        this.definitions = definitions;
        this.snapshots = snapshots;
        validator = new RecordValidator(project, catalog, store);
        reporter = new IngestMetrics(meters, catalog);
    }

    /** Returns each record's outcome once all are durable and readable. */
    public List<Outcome> push(List<InputRecord> records) {
        Instant arrived = Instant.now();
        return store.await(BatchSpan.around(
                records,
                arrived,
                write(validate(records), new Delivery(false, Set.of(), (batch, outcomes) -> Sequence.done()))));
    }

    /**
     * Writes {@link Observation}s of one table. One that only confirms the stored row is a duplicate, and is not stored.
     *
     * @param inSameBatch may run more than once
     */
    public List<Outcome> observe(List<InputRecord> records, Function<Batch, Uni<?>> inSameBatch) {
        return writeAndWait(UnchangedRows.skip(store, validate(records)), inSameBatch);
    }

    /** Writes repairs or imported versions that their contract has admitted. What else goes in the batch may run more than once. */
    public List<Outcome> writeAdmitted(
            StoredTable table, List<Validation.Admitted> versions, Function<Batch, Uni<?>> inSameBatch) {
        return writeAndWait(
                versions.stream()
                        .<ValidatedRecord>map(version ->
                                new ValidatedRecord.Admitted(InputRecord.bare(new byte[0]), table, version, null))
                        .toList(),
                inSameBatch);
    }

    private List<Outcome> writeAndWait(List<ValidatedRecord> records, Function<Batch, Uni<?>> inSameBatch) {
        return store.await(
                write(records, new Delivery(false, Set.of(), (batch, outcomes) -> inSameBatch.apply(batch))));
    }

    /** What its table's protection and contract make of a history file's row. Nothing is written. */
    public Validation admitImported(
            StoredTable table, Source source, Map<String, @Nullable Object> row, long validFromMicros) {
        Message.Envelope envelope = Message.Envelope.observed(Op.READ, Origin.IMPORT, null, validFromMicros, null, row);
        return table.table().admitImported(validator.protect(envelope, table, source), source.wire());
    }

    /** What its table's protection and contract make of a change. Nothing is written. */
    public Validation preview(StoredTable table, Source source, Message.Envelope change) {
        return table.table().admit(validator.protect(change, table, source), source.wire());
    }

    /** Brings the tables' deltas in line with an epoch of this batch, as its last step. */
    Uni<Void> rerank(Batch batch, List<StoredTable> tables) {
        FeatureEvents events = featureEvents(batch);
        return Sequence.each(
                        tables,
                        table -> HistoryAppender.open(batch, table, entityIndexes, events)
                                .chain(appender -> appender.rerank(Set.of())))
                .chain(events::write);
    }

    private FeatureEvents featureEvents(Batch batch) {
        return new FeatureEvents(batch, definitions.servingOrNull(), snapshots, evaluator);
    }

    public RecordRedactor redactor() {
        return validator;
    }

    /** Decodes the records, and holds them to their contracts. It may wait for a schema registry. */
    public List<ValidatedRecord> validate(List<InputRecord> records) {
        return records.stream().map(validator::validate).toList();
    }

    /**
     * Gives each record's outcome once all are durable and readable. After a {@link StoreFailures.Outage} the batch may or may
     * not be stored, and writing it again is safe.
     */
    public Uni<List<Outcome>> write(List<ValidatedRecord> records, Delivery delivery) {
        return attempt(records, delivery, !delivery.tablesAlone.isEmpty(), 1)
                .invoke(written -> reporter.report(records, written))
                .map(BatchResult::outcomes);
    }

    private Uni<BatchResult> attempt(List<ValidatedRecord> records, Delivery delivery, boolean alone, int attempt) {
        return store.transact(batch -> new BatchWrite(batch, entityIndexes, featureEvents(batch), validator, records)
                        .write(delivery, alone))
                .onFailure(failure -> attempt < MAX_ATTEMPTS
                        && (failure instanceof HistoryAppender.NeedsTableAlone
                                || (failure instanceof StoreFailures.Rejected rejected && rejected.isContention())))
                .recoverWithUni(() -> attempt(records, delivery, true, attempt + 1));
    }
}
