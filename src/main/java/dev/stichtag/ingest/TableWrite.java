package dev.stichtag.ingest;

import dev.stichtag.history.HistoryAppender;
import dev.stichtag.history.IncomingChange;
import dev.stichtag.history.RowFinder;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.ErasureFilter;
import dev.stichtag.history.quarantine.Quarantine;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the records that one batch has for one table, and the waiting deletes whose rows they bring. */
final class TableWrite {
    private static final int MOST_RETRIED = 1000;

    private final Batch batch;
    private final StoredTable table;
    private final HistoryAppender appender;
    private final ErasureFilter erasures;
    private final Consumer<Quarantine.Entry> quarantine;
    private final Outcome[] outcomes;
    private final List<IncomingChange> removals = new ArrayList<>();
    private final List<Part> parts;
    private final List<Part> keyless = new ArrayList<>();

    /**
     * One change of a record, which has two if it moves a row to another key.
     *
     * @param entry of the quarantine, if the record is from there and not of this batch
     */
    private record Part(int index, @Nullable Long entry, ValidatedRecord.Admitted record, Change change) {}

    TableWrite(
            Batch batch,
            StoredTable table,
            HistoryAppender appender,
            ErasureFilter erasures,
            List<ValidatedRecord.Admitted> records,
            Consumer<Quarantine.Entry> quarantine) {
        this.batch = batch;
        this.table = table;
        this.appender = appender;
        this.erasures = erasures;
        this.quarantine = quarantine;
        outcomes = new Outcome[records.size()];
        Arrays.fill(outcomes, Outcome.DUPLICATE);
        parts = new ArrayList<>(records.size());
        for (int i = 0; i < records.size(); i++) {
            ValidatedRecord.Admitted record = records.get(i);
            Change vacated = record.verdict().vacated();
            if (vacated != null) {
                sort(new Part(i, null, record, vacated));
            }
            sort(new Part(i, null, record, record.verdict().change()));
        }
    }

    private void sort(Part part) {
        (part.change.mayLackKey() ? keyless : parts).add(part);
    }

    /** Returns the records' outcomes, in their order. */
    Uni<List<Outcome>> write(Function<InputRecord, ValidatedRecord> validator) {
        return append(parts)
                .chain(() -> table.contract().heading().dialect() == Dialect.POSTGRES
                        ? addWaiting(validator)
                        : Sequence.done())
                .chain(() -> Sequence.repeat(this::placeKeyless))
                .invoke(() -> keyless.forEach(part -> reject(
                        part,
                        QuarantineCause.NO_ROW,
                        "The delete's key is blank, and not exactly one row has its other values."
                                + " If the table's replica identity is an index, set it to FULL")))
                .chain(() -> appender.aliveAmong(
                        removals.stream().map(removal -> removal.change().key()).toList()))
                .invoke(existing -> TableEvents.removed(batch, table, removals, existing))
                .map(written -> List.of(outcomes));
    }

    private Uni<Void> addWaiting(Function<InputRecord, ValidatedRecord> validator) {
        return batch.ask(
                        "SELECT 1 FROM quarantine_count WHERE table_id = $1 AND cause = $2 AND waiting > 0",
                        table.id(),
                        Words.of(QuarantineCause.NO_ROW))
                .chain(any -> any.isEmpty()
                        ? Sequence.done()
                        : new QuarantineReader(batch)
                                .waiting(
                                        new QuarantineReader.Selection(null, table, QuarantineCause.NO_ROW),
                                        0,
                                        MOST_RETRIED)
                                .invoke(waiting -> addWaiting(waiting, validator))
                                .replaceWithVoid());
    }

    private void addWaiting(List<QuarantineReader.Waiting> waiting, Function<InputRecord, ValidatedRecord> validator) {
        boolean deletes = !keyless.isEmpty();
        for (QuarantineReader.Waiting entry : waiting) {
            if (validator.apply(entry.record()) instanceof ValidatedRecord.Admitted record) {
                Change vacated = record.verdict().vacated();
                Change delete = vacated == null ? record.verdict().change() : vacated;
                if (deletes || mayConcern(delete)) {
                    keyless.add(new Part(0, entry.id(), record, delete));
                }
            }
        }
    }

    private boolean mayConcern(Change delete) {
        Set<Map.Entry<String, @Nullable String>> stated =
                Change.ofStated(delete.rowBefore()).values().entrySet();
        return parts.stream()
                .map(Part::change)
                .anyMatch(change -> change.key().equals(delete.key())
                        || change.eventMicros() <= delete.eventMicros()
                        || change.values().entrySet().containsAll(stated));
    }

    /** Appends the deletes whose rows are found. Tells whether to try the others again: one delete can leave a single row with the values of the next. */
    private Uni<Boolean> placeKeyless() {
        List<Part> deletes = List.copyOf(keyless);
        return deletes.isEmpty()
                ? Uni.createFrom().item(false)
                : RowFinder.place(
                                batch, table, deletes.stream().map(Part::change).toList())
                        .chain(changes -> {
                            List<Part> placed = new ArrayList<>();
                            keyless.clear();
                            for (int i = 0; i < deletes.size(); i++) {
                                Part part = deletes.get(i);
                                changes.get(i)
                                        .ifPresentOrElse(
                                                change -> placed.add(
                                                        new Part(part.index, part.entry, part.record, change)),
                                                () -> keyless.add(part));
                            }
                            return append(placed).replaceWith(!placed.isEmpty());
                        });
    }

    private Uni<Void> append(List<Part> some) {
        if (some.isEmpty()) {
            return Sequence.done();
        }
        return erasures.admit(batch, some.stream().map(Part::change).toList()).chain(admitted -> {
            List<Part> kept = new ArrayList<>(some.size());
            List<IncomingChange> arrivals = new ArrayList<>(some.size());
            for (int i = 0; i < some.size(); i++) {
                Part part = some.get(i);
                admitted.get(i).ifPresent(change -> {
                    kept.add(part);
                    arrivals.add(new IncomingChange(
                            change,
                            table.contractId(part.record.verdict().contract()),
                            part.record.record().coordinates()));
                });
            }
            return append(kept, arrivals);
        });
    }

    private Uni<Void> append(List<Part> some, List<IncomingChange> arrivals) {
        return appender.append(arrivals).chain(results -> {
            List<Long> released = note(some, arrivals, results);
            if (!released.isEmpty()) {
                appender.requireAlone();
            }
            if (!erasures.erasesNothing()) {
                erasures.mark(
                        batch,
                        IntStream.range(0, some.size())
                                .filter(i -> results.get(i) == IncomingChange.Result.APPLIED)
                                .mapToObj(i -> some.get(i).change)
                                .toList(),
                        appender.entityIndexes());
            }
            return Quarantine.decide(batch, released, Quarantine.Decision.RELEASED, "Its row has arrived", null)
                    .replaceWithVoid();
        });
    }

    /** Returns the entries of the quarantine that have passed. */
    private List<Long> note(List<Part> some, List<IncomingChange> arrivals, List<IncomingChange.Result> results) {
        List<Long> released = new ArrayList<>();
        for (int i = 0; i < results.size(); i++) {
            Part part = some.get(i);
            IncomingChange.Result result = results.get(i);
            if (result == IncomingChange.Result.CONFLICT) {
                reject(
                        part,
                        QuarantineCause.CONFLICT,
                        "Another change with this key and position is stored, with another operation or other values");
            } else if (result == IncomingChange.Result.POSITION_RESET) {
                reject(
                        part,
                        QuarantineCause.POSITION_RESET,
                        "Its log position and commit time contradict those of another change. If the source was restored or failed over, start an epoch");
            } else if (part.entry != null) {
                released.add(part.entry);
            } else if (result == IncomingChange.Result.APPLIED && outcomes[part.index] != Outcome.QUARANTINED) {
                outcomes[part.index] = Outcome.APPLIED;
            }
            if (result == IncomingChange.Result.APPLIED
                    && part.change.op().removes()
                    && !part.change.isImported()
                    && !arrivals.get(i).change().isErasedWhole()) {
                removals.add(arrivals.get(i));
            }
        }
        return released;
    }

    private void reject(Part part, QuarantineCause cause, String detail) {
        if (part.entry == null) {
            boolean keyed =
                    cause != QuarantineCause.NO_ROW && !part.change.key().equals(Keys.TABLE);
            quarantine.accept(new Quarantine.Entry(part.record.record(), table, cause, detail, part.change, keyed));
            outcomes[part.index] = Outcome.QUARANTINED;
        }
    }
}
