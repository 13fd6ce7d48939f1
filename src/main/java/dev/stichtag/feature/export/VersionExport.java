package dev.stichtag.feature.export;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.files.Field;
import dev.stichtag.files.SpillFile;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.RowMarks;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.ValiditySpan;
import dev.stichtag.history.ValiditySpans;
import dev.stichtag.project.contract.Column;
import dev.stichtag.store.PageSize;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a table's versions with the instants between which each is its row: all of them, or those that have begun, ended
 * or been taken back since an earlier export. Of the lines with one key and start, that of the highest batch holds.
 * Not for the event loop.
 */
public record VersionExport(StoreReader store, ReadSnapshots snapshots) {
    private static final List<Field> OWN_FIELDS = List.of(
            Field.text("__key"),
            new Field("__valid_from", Field.Kind.INSTANT, 0),
            new Field("__valid_to", Field.Kind.INSTANT, 0),
            new Field("__batch", Field.Kind.INTEGER, 0),
            new Field("__retracted", Field.Kind.BOOLEAN, 0),
            new Field("__incomplete", Field.Kind.BOOLEAN, 0),
            Field.text("__origin"),
            Field.text("__transaction"));
    private static final int DESCRIBED_AT_ONCE = 2000;

    /** @param subject null, as the hash is, where columns were dropped */
    public record AppliedErasure(
            long id, @Nullable String subject, @Nullable String keyHash, Instant requested, long records) {}

    /**
     * @param afterBatch 0 if all versions follow, which then replace those of earlier exports
     * @param cursor continues after this export
     */
    public record Head(
            String table,
            long afterBatch,
            long throughBatch,
            String cursor,
            @Nullable Instant watermark,
            List<Fields> fields,
            List<AppliedErasure> erasures,
            List<Caveat> caveats) {}

    /** @param cursor of the export before, if there was one */
    public Run open(String tableName, ReadTime when, @Nullable String cursor) {
        return new Run(snapshots.ofTable(when, tableName), tableName, cursor);
    }

    /** One export of one table. */
    public final class Run {
        private final ReadSnapshot snapshot;
        private final StoredTable table;
        private final List<Column> columns;
        private final ExportState state;
        private final long after;

        private Run(ReadSnapshot snapshot, String tableName, @Nullable String cursor) {
            this.snapshot = snapshot;
            table = snapshot.definition().catalog().table(tableName);
            Set<String> dropped = snapshot.definition().redaction().dropped(table.name());
            columns = table.contract().columns().stream()
                    .filter(column -> !dropped.contains(column.name()))
                    .toList();
            state = ExportState.of(store, table, columns);
            after = cursor == null ? 0 : continued(cursor);
        }

        /** The batch after which it goes on; 0 if what was exported no longer holds, as after an erasure or a restore. */
        private long continued(String cursor) {
            String[] parts = cursor.split("~", 2);
            Receipt earlier = Receipt.parse(parts[0]);
            try {
                snapshots.await(ReadTime.of(earlier), definition -> List.of(table));
            } catch (UserError e) {
                if (!Set.of("receipt_from_lost_future", "before_retention").contains(e.code())) {
                    throw e;
                }
                return 0;
            }
            return parts.length == 2 && parts[1].equals(state.digest()) && earlier.number() <= snapshot.known()
                    ? earlier.number()
                    : 0;
        }

        public Head head() {
            List<Caveat> caveats = snapshot.coverage(table).caveats(ReadSnapshot.EVERYTHING, ReadSnapshot.EVERYTHING);
            RowMarks marks = new HistoryReader(store, table, snapshot.known()).marks(ReadSnapshot.EVERYTHING);
            if (marks.quarantined()) {
                caveats.add(Caveat.missingChange());
            }
            if (marks.contradicted()) {
                caveats.add(Caveat.inconsistent("a row here"));
            }
            return new Head(
                    table.name(),
                    after,
                    snapshot.known(),
                    snapshot.receipt() + "~" + state.digest(),
                    snapshot.time().watermark(),
                    Stream.concat(
                                    OWN_FIELDS.stream(),
                                    columns.stream().map(column -> Field.of(column.name(), column.type())))
                            .map(Field::toJson)
                            .toList(),
                    state.erasures(),
                    caveats);
        }

        /**
         * Gives each line as canonical text.
         *
         * @throws UserError at the end, if an erasure or retention has changed the table meanwhile
         */
        public void forEachLine(Consumer<List<@Nullable String>> sink) {
            List<String> names = columns.stream().map(Column::name).toList();
            for (String key = null, last = after < snapshot.known() ? "" : null; last != null; key = last) {
                // Spans come on a thread of the store's, which must not wait for a slow client.
                try (SpillFile spill = new SpillFile()) {
                    SpillFile.Records lines = spill.new Records();
                    last = new ValiditySpans(store, table, names, after, snapshot.known())
                            .page(key, (spans, all) -> spans.forEach(span -> keep(span, lines)));
                    lines.seal();
                    while (lines.hasMore()) {
                        describe(lines).forEach(sink);
                    }
                }
            }
            if (!ExportState.of(store, table, columns).equals(state)) {
                throw UserError.unavailable(
                        "history_rewritten",
                        "a table that stays as it is during its export",
                        "an erasure or retention at work in " + table.name(),
                        "Run the export again.");
            }
        }

        /** A deleted row has no version, and one that began and was taken back between two exports never got out. */
        private void keep(ValiditySpan span, SpillFile.Records lines) {
            ValiditySpan.Content version = span.content();
            if (version.deletedSeq() != null || (span.firstNumber() != null && span.endNumber() != null)) {
                return;
            }
            long batch = Stream.of(span.firstNumber(), span.untilNumber(), span.endNumber())
                    .filter(Objects::nonNull)
                    .max(Long::compare)
                    .orElseThrow();
            lines.put(version.seq())
                    .put(version.key())
                    .put(Micros.text(version.fromMicros()))
                    .put(Micros.textOrNull(span.untilMicros()))
                    .put(Long.toString(batch))
                    .put(Boolean.toString(span.endNumber() != null))
                    .put(Boolean.toString(version.unknown()));
            version.values().forEach(lines::put);
        }

        /** The next lines, each with where its version came from. */
        private List<List<@Nullable String>> describe(SpillFile.Records kept) {
            int beforeOrigin = OWN_FIELDS.size() - 2;
            List<ChangeId> ids = new ArrayList<>();
            List<List<@Nullable String>> lines = new ArrayList<>();
            for (PageSize size = new PageSize();
                    kept.hasMore() && lines.size() < DESCRIBED_AT_ONCE && !size.isFull(); ) {
                int seq = (int) kept.number();
                List<@Nullable String> line = new ArrayList<>();
                while (line.size() < beforeOrigin + columns.size()) {
                    line.add(kept.text());
                    size.add(String.valueOf(line.get(line.size() - 1)).length());
                }
                ids.add(new ChangeId(requireNonNull(line.get(0)), seq));
                lines.add(line);
            }
            Map<ChangeId, Provenance> origins = Provenance.of(store, table, ids);
            for (int i = 0; i < lines.size(); i++) {
                Provenance origin = origins.get(ids.get(i));
                lines.get(i)
                        .addAll(
                                beforeOrigin,
                                Arrays.asList(
                                        origin == null ? null : origin.origin(),
                                        origin == null ? null : origin.transaction()));
            }
            return lines;
        }
    }
}
