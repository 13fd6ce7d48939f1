package dev.stichtag.history;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the row that a delete removes when its key may be blank. If the replica identity is an index, PostgreSQL logs
 * that index's columns alone, and Debezium fills in zeros for the key.
 */
public final class RowFinder {
    /** Values that more rows than this have had are no replica identity. */
    private static final int MOST_CANDIDATES = 100;

    private final Batch batch;
    private final StoredTable table;
    private final HistoryRecords records;
    private final VersionOrder ranking;
    private final Timelines timelines;

    private RowFinder(Batch batch, StoredTable table, VersionOrder ranking) {
        this.batch = batch;
        this.table = table;
        this.ranking = ranking;
        records = new HistoryRecords(batch, table);
        timelines = new Timelines(table.contract(), ranking, records::ancestorOf);
    }

    /** Each delete with the key of its row, or nothing if not exactly one row had its values just before it. */
    public static Uni<List<Optional<Change>>> place(Batch batch, StoredTable table, List<Change> deletes) {
        return VersionOrder.load(batch, table).chain(ranking -> new RowFinder(batch, table, ranking).place(deletes));
    }

    private Uni<List<Optional<Change>>> place(List<Change> deletes) {
        List<Optional<Change>> placed = new ArrayList<>();
        return histories(deletes.stream()
                        .map(Change::key)
                        .filter(key -> !key.equals(Keys.TABLE))
                        .distinct()
                        .toList())
                .chain(given -> Sequence.each(deletes, delete -> {
                    List<Version> own = given.get(delete.key());
                    // A zero beside other parts of a key is most often a value, such as the first line of an order.
                    boolean meant = own != null
                            && (!delete.values().values().stream().allMatch(RowEvidence::isBlank)
                                    || rowOf(delete, own) != null);
                    return (meant ? Uni.createFrom().item(Optional.of(delete)) : search(delete)).invoke(placed::add);
                }))
                .replaceWith(placed);
    }

    private Uni<Map<String, List<Version>>> histories(List<String> keys) {
        return records.all(keys).call(all -> records.loadAncestors(all.values()));
    }

    private Uni<Optional<Change>> search(Change delete) {
        HistoryAppender.requireAlone(batch, table);
        Map<String, @Nullable String> stated =
                Change.ofStated(delete.rowBefore()).values();
        return createIndex()
                .chain(() -> batch.ask(
                        """
                        SELECT DISTINCT key FROM %s
                        WHERE hashes_of(unpack(row_values, key)) @> hashes_of($1) AND row_of(layout_id, row_values, key) @> $2::text::jsonb
                        LIMIT %d""".formatted(table.history(), MOST_CANDIDATES + 1),
                        stated.values().toArray(String[]::new),
                        Json.write(stated)))
                .chain(rows -> histories(
                        rows.size() > MOST_CANDIDATES
                                ? List.of()
                                : rows.stream().map(row -> row.getString(0)).toList()))
                .map(candidates -> {
                    List<Change> found = new ArrayList<>();
                    candidates.forEach((key, versions) -> Stream.ofNullable(rowOf(delete, versions))
                            .forEach(row -> found.add(delete.ofRow(key, keyValues(row)))));
                    return found.size() == 1 ? Optional.of(found.get(0)) : Optional.empty();
                });
    }

    /** Only a table with such deletes pays for it. Even an index that exists would lock the table to be created. */
    private Uni<Void> createIndex() {
        String name = table.history() + "_values";
        return batch.ask("SELECT WHERE to_regclass($1) IS NULL", name)
                .invoke(missing -> missing.forEach(
                        row -> batch.execute("CREATE INDEX %s ON %s USING gin (hashes_of(unpack(row_values, key)))"
                                .formatted(name, table.history()))))
                .replaceWithVoid();
    }

    /** The key's row just before the delete, if it has the delete's values. */
    private @Nullable RowImage rowOf(Change delete, List<Version> versions) {
        RowImage row = null;
        for (Step step : timelines.steps(versions, Version.PENDING)) {
            Change change = step.version().change();
            if (change.fromLog() ? ranking.compare(change, delete) >= 0 : ranking.outranks(change, delete)) {
                break;
            }
            row = step.after();
        }
        return row == null || row.differsFrom(RowImage.of(table.contract(), Change.ofStated(delete.rowBefore())))
                ? null
                : row;
    }

    private Map<String, @Nullable String> keyValues(RowImage row) {
        Map<String, @Nullable String> values = new HashMap<>();
        for (Column column : table.contract().key()) {
            values.put(column.slot(), row.value(table.contract().indexOf(column.name())));
        }
        return values;
    }
}
