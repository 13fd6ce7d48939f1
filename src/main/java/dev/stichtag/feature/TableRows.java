package dev.stichtag.feature;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.RowMarks;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Answers requests for a table's rows and a row's history. Not for the event loop. */
public record TableRows(StoreReader store, ReadSnapshots snapshots) {

    public record TableRow(String key, @Nullable Map<String, @Nullable Object> values, Provenance change) {}

    public record RowPage(
            String table,
            List<TableRow> rows,
            @Nullable String next,
            List<Caveat> caveats,
            @JsonUnwrapped AnswerTime time) {}

    public record OneRow(
            String table,
            @JsonUnwrapped TableRow row,
            List<Caveat> caveats,
            @JsonUnwrapped AnswerTime time) {}

    public record RowVersion(
            @JsonUnwrapped Provenance change, @Nullable Map<String, @Nullable Object> values) {}

    public record RowHistory(
            String table,
            String key,
            List<RowVersion> versions,
            @Nullable String next,
            List<Caveat> caveats,
            @JsonUnwrapped AnswerTime time) {}

    /** One request's read of one table. */
    private record TableRead(ReadSnapshot snapshot, StoredTable table, HistoryReader reader) {
        /** @param key null for the whole table */
        List<Caveat> caveats(RowCaveats.Subject subject, @Nullable String key, Collection<Step> steps) {
            long visible = snapshot.visibleMicros();
            RowMarks marks = key == null
                    ? reader.marks(visible)
                    : requireNonNull(reader.marks(List.of(key), visible).get(key));
            return new RowCaveats(snapshot, table, visible, column -> true).of(subject, marks, steps);
        }

        String key(List<String> parts) {
            String key = table.contract().rowKey(parts);
            snapshot.definition().redaction().requireHashes(table, key);
            return key;
        }

        @Nullable
        Fields values(Step step) {
            return snapshot.definition().redaction().row(table, step.after());
        }
    }

    /** Starts again, with a new snapshot, if history is rewritten meanwhile. */
    private <T> T read(String tableName, ReadTime when, Function<TableRead, T> answer) {
        return KnownAt.despiteRewrites(store, () -> {
            ReadSnapshot snapshot = snapshots.ofTable(when, tableName);
            StoredTable table = snapshot.definition().catalog().table(tableName);
            return answer.apply(new TableRead(snapshot, table, new HistoryReader(store, table, snapshot.known())));
        });
    }

    public RowPage page(String tableName, ReadTime when, @Nullable String after, int limit) {
        return read(tableName, when, read -> page(read, after, limit));
    }

    private RowPage page(TableRead read, @Nullable String after, int limit) {
        Map<String, Step> found =
                read.reader.rowsAfter(after == null ? null : keyOf(after), limit + 1, read.snapshot.visibleMicros());
        List<Step> steps =
                read.reader.pageOfRows(found.values().stream().limit(limit).toList());
        String next = steps.size() < found.size()
                ? cursor(steps.get(steps.size() - 1).version().change().key())
                : null;
        return new RowPage(
                read.table.name(),
                describe(read, steps),
                next,
                read.caveats(RowCaveats.Subject.TABLE, null, steps),
                read.snapshot.time());
    }

    public OneRow row(String tableName, List<String> keyParts, ReadTime when) {
        return read(tableName, when, read -> row(read, read.key(keyParts)));
    }

    private OneRow row(TableRead read, String key) {
        List<Step> steps = read.reader.pageOfRows(List.copyOf(read.reader
                .outlinesAt(List.of(key), read.snapshot.visibleMicros())
                .values()));
        Step step = steps.isEmpty() ? null : steps.get(0);
        List<Caveat> caveats = read.caveats(RowCaveats.Subject.ROW, key, steps);
        if (step == null || step.after() == null) {
            throw UserError.notFound(
                    "row_not_found",
                    "a row of " + read.table.name() + " with the key " + UserError.quote(key) + " as of "
                            + Micros.text(read.snapshot.edgeMicros()),
                    step == null || step.version().change().isErasedWhole()
                            ? "none"
                            : "that it was deleted at "
                                    + Micros.text(step.version().change().eventMicros()),
                    caveats.stream().map(caveat -> caveat.detail() + ". ").collect(Collectors.joining())
                            + "Its history shows every version.");
        }
        return new OneRow(read.table.name(), describe(read, steps).get(0), caveats, read.snapshot.time());
    }

    /** @param after the {@code next} of the page before, or 0 */
    public RowHistory history(String tableName, List<String> keyParts, ReadTime when, long after, int limit) {
        return read(tableName, when, read -> history(read, read.key(keyParts), after, limit));
    }

    private RowHistory history(TableRead read, String key, long after, int limit) {
        ChangeId last = after == 0 ? null : new ChangeId(key, after >>> Integer.SIZE == 0 ? (int) after : 0);
        List<Step> all = read.reader.history(key, last, limit + 1, read.snapshot.visibleMicros());
        List<Step> steps = read.reader.pageOfRows(all.stream().limit(limit).toList());
        Map<ChangeId, Provenance> origins = Provenance.of(
                store,
                read.table,
                steps.stream().map(step -> Provenance.idOf(key, step)).toList());
        List<RowVersion> versions = steps.stream()
                .map(step -> new RowVersion(requireNonNull(origins.get(Provenance.idOf(key, step))), read.values(step)))
                .toList();
        return new RowHistory(
                read.table.name(),
                key,
                versions,
                steps.size() < all.size()
                        ? Integer.toUnsignedString(Provenance.idOf(key, steps.get(steps.size() - 1))
                                .seq())
                        : null,
                read.caveats(RowCaveats.Subject.ROW_HISTORY, key, steps),
                read.snapshot.time());
    }

    /** Safe in a URL, and never empty. */
    private static String cursor(String key) {
        return "k" + Base64.getUrlEncoder().withoutPadding().encodeToString(key.getBytes(StandardCharsets.UTF_8));
    }

    private static String keyOf(String cursor) {
        String key = cursor.matches("k[\\w-]*") && cursor.length() % 4 != 2
                ? new String(Base64.getUrlDecoder().decode(cursor.substring(1)), StandardCharsets.UTF_8)
                : "\0";
        if (key.indexOf(0) >= 0) {
            throw UserError.invalidParameter(
                    "the 'next' of the page before as 'after'", UserError.quote(cursor), "Pass it unchanged.");
        }
        return key;
    }

    /** @param steps of rows that are alive */
    private List<TableRow> describe(TableRead read, List<Step> steps) {
        Function<Step, ChangeId> id =
                step -> Provenance.idOf(step.version().change().key(), step);
        Map<ChangeId, Provenance> origins =
                Provenance.of(store, read.table, steps.stream().map(id).toList());
        return steps.stream()
                .map(step -> new TableRow(
                        id.apply(step).key(), read.values(step), requireNonNull(origins.get(id.apply(step)))))
                .toList();
    }
}
