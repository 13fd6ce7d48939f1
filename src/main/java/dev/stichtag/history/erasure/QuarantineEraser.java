package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.quarantine.Quarantine;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.Batch;
import dev.stichtag.store.PageOfRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Json;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes erased values out of one table's entries of the quarantine, whether they wait or not. Not for the event loop. */
record QuarantineEraser(ErasureParts parts, StoredTable table) {
    private static final int PAGE = 1000;

    private record Stored(long id, Quarantine.Entry entry) {}

    /** @param foreign whether to take the entries without a table too */
    private List<Stored> page(StoreReader sql, long after, boolean foreign) {
        return PageOfRows.read(
                        sql,
                        "SELECT *, row_values::text AS readable FROM quarantine WHERE id > $1 AND (table_id + 0 = $2 OR ($3 AND table_id IS NULL)) ORDER BY id LIMIT $4",
                        "coalesce(octet_length(p.record_value), 0)",
                        PAGE,
                        after,
                        table.id(),
                        foreign,
                        (long) PAGE)
                .rows()
                .stream()
                .map(this::read)
                .toList();
    }

    /** A record that today's contracts cannot read still has what was read of it when it came. */
    private Stored read(Row row) {
        QuarantineReader.Waiting waiting = QuarantineReader.waiting(row);
        String key = row.getString("key");
        Change change = parts.redactor().read(waiting.record());
        if (key != null && (change == null || !change.key().equals(key))) {
            change = new Change(
                    key,
                    Op.READ,
                    Origin.SNAPSHOT,
                    null,
                    row.getLong("event_us"),
                    row.getLong("event_us"),
                    null,
                    null,
                    Json.parseTexts(row.getString("readable")),
                    Set.of());
        }
        return new Stored(
                waiting.id(),
                new Quarantine.Entry(
                        waiting.record(), table, waiting.cause(), row.getString("detail"), change, key != null));
    }

    private static List<Change> changes(List<Stored> page) {
        return page.stream()
                .flatMap(each -> Stream.ofNullable(each.entry.change()))
                .toList();
    }

    void forEachPage(StoreReader sql, Consumer<List<Change>> action) {
        Sequence.eachPage(page(sql, 0, false), last -> page(sql, last.id, false), page -> action.accept(changes(page)));
    }

    /** What the erasures that have started have claimed. */
    void eraseSubjects() {
        rewriteEachPage(false, (batch, page) -> {
            ErasureFilter filter = batch.await(ErasureFilter.load(batch, table));
            batch.await(filter.claim(batch, changes(page)));
            ErasureMarks marks = new ErasureMarks();
            for (Stored old : page) {
                Quarantine.Entry rest = filter.erase(old.entry, parts.redactor());
                if (!Arrays.equals(rest.digest(), old.entry.digest()) && isChanged(old.entry, rest)) {
                    Change change = requireNonNull(old.entry.change());
                    replace(batch, old.id, rest);
                    forgetDoubts(batch, old.id, rest, marks);
                    Erasures.count(batch, filter.erasureOf(change), table, 1);
                    marks.add(table, change);
                }
            }
            marks.flush(batch);
        });
    }

    /** One that was erased when it arrived has the same values in another spelling. */
    private static boolean isChanged(Quarantine.Entry old, Quarantine.Entry rest) {
        Change before = requireNonNull(old.change());
        Change after = requireNonNull(rest.change());
        return rest.cause() == QuarantineCause.ERASED
                || !Objects.equals(before.evidence().before(), after.evidence().before())
                || before.values().entrySet().stream()
                        .anyMatch(each ->
                                each.getValue() != null && after.values().get(each.getKey()) == null)
                || !new String(requireNonNullElse(old.record().value(), new byte[0]), StandardCharsets.UTF_8)
                        .contains("__withheld");
    }

    /** The columns that the table protects by now. A record that names no table may hold them too. */
    void eraseDropped(ErasedColumns dropped) {
        rewriteEachPage(
                true,
                (batch, page) -> page.forEach(old -> {
                    Change change = old.entry.change();
                    Quarantine.Entry rest = new Quarantine.Entry(
                            parts.redactor().without(old.entry.record(), table, List.of(), true),
                            table,
                            old.entry.cause(),
                            old.entry.detail(),
                            change == null ? null : dropped.drop(change),
                            old.entry.keyed());
                    replace(batch, old.id, rest);
                    batch.send(
                            "DELETE FROM doubt u USING grouping g WHERE u.quarantine_id = $1 AND g.id = u.scope AND g.entity && $2",
                            old.id,
                            dropped.columns().stream()
                                    .flatMap(column -> column.versions().stream())
                                    .map(Column::name)
                                    .toArray(String[]::new));
                }));
    }

    private void rewriteEachPage(boolean foreign, BiConsumer<Batch, List<Stored>> rewrite) {
        Sequence.eachPage(
                page(parts.store(), 0, foreign),
                last -> page(parts.store(), last.id, foreign),
                page -> parts.inTurn(batch -> {
                    batch.lockTables(List.of(table.id()), true);
                    batch.id();
                    rewrite.accept(batch, page);
                    return true;
                }));
    }

    /** Its digest follows, so that the same record is still kept once. */
    private static void replace(Batch batch, long id, Quarantine.Entry rest) {
        InputRecord record = rest.record();
        Change change = rest.change();
        batch.send(
                """
                UPDATE quarantine SET key = CASE WHEN $2 THEN key END, row_values = $3::text::json, headers = $4, record_key = $5, record_value = $6,
                    digest = CASE WHEN EXISTS (SELECT FROM quarantine WHERE digest = $7 AND id <> $1) THEN uuid_send(gen_random_uuid()) ELSE $7 END WHERE id = $1""",
                id,
                rest.keyed(),
                change == null ? null : Json.write(change.values()),
                Json.write(record.headers()),
                buffer(record.key()),
                buffer(record.value()),
                buffer(rest.digest()));
        if (rest.cause() == QuarantineCause.ERASED) {
            batch.await(Quarantine.decide(batch, List.of(id), Quarantine.Decision.DISCARDED, Quarantine.ERASED, null));
        }
    }

    private static @Nullable Buffer buffer(byte @Nullable [] bytes) {
        return bytes == null ? null : Buffer.buffer(bytes);
    }

    /** A doubt names its entity. One whose name is erased gets the mark of an erasure instead. */
    private void forgetDoubts(Batch batch, long id, Quarantine.Entry rest, ErasureMarks marks) {
        Change change = requireNonNull(rest.change());
        RowImage row = RowImage.of(table.contract(), change);
        String[] emptied = table.contract().columns().stream()
                .map(Column::name)
                .filter(name -> row.value(table.contract().indexOf(name)) == null)
                .toArray(String[]::new);
        batch.rows(
                        "DELETE FROM doubt u USING grouping g WHERE u.quarantine_id = $1 AND g.id = u.scope AND ($2 OR g.entity && $3) RETURNING scope, u.entity, event_us",
                        id,
                        change.isErasedWhole(),
                        emptied)
                .forEach(doubt ->
                        marks.add(doubt.getInteger("scope"), doubt.getString("entity"), doubt.getLong("event_us")));
    }
}
