package dev.stichtag.history.erasure;

import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Subject;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.project.contract.Table;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the rows of one table lead to a subject. The store has those of every erasure that has started, so all pods obey
 * them, whatever their project says by now.
 *
 * @param depth 0 for the subject's own table, 1 for a table that names the subject, and so on
 * @param by the columns that hold a row's <em>owner</em>: the key of the row above, or at depth 0 its own
 * @param keys by which that is compared
 * @param columns those to erase; null for whole rows
 */
record Link(
        long id,
        int depth,
        int tableId,
        List<String> by,
        List<ComparisonKey> keys,
        @Nullable List<String> columns,
        List<Link> children) {
    static Link of(Subject subject, StoredCatalog catalog) {
        Link unnamed = of(subject.rows(), subject.rows().table(), 0, "", catalog);
        return of(subject.rows(), subject.rows().table(), 0, subject.name() + Json.write(unnamed.content()), catalog);
    }

    private static Link of(Subject.Rows rows, Table above, int depth, String path, StoredCatalog catalog) {
        return new Link(
                ByteBuffer.wrap(Digest.of(path.getBytes(StandardCharsets.UTF_8)))
                        .getLong(),
                depth,
                catalog.table(rows.table().name()).id(),
                rows.by().stream().map(Column::name).toList(),
                above.contract().key().stream()
                        .map(column -> column.comparison().key())
                        .toList(),
                rows.columns(),
                IntStream.range(0, rows.owns().size())
                        .mapToObj(i -> of(rows.owns().get(i), rows.table(), depth + 1, path + "/" + i, catalog))
                        .toList());
    }

    private List<?> content() {
        return Arrays.asList(
                tableId,
                by,
                keyNames(),
                columns,
                children.stream().map(Link::content).toList());
    }

    private List<String> keyNames() {
        return keys.stream().map(ComparisonKey::toString).toList();
    }

    /** All links that these rows of {@code erasure_link} hold. */
    static List<Link> read(List<Row> rows) {
        return below(null, 0, rows).stream().flatMap(Link::all).toList();
    }

    private static List<Link> below(@Nullable Long parentId, int depth, List<Row> rows) {
        return rows.stream()
                .filter(row -> row.getLong("id") != null && Objects.equals(row.getLong("parent_id"), parentId))
                .map(row -> {
                    String[] columns = row.getArrayOfStrings("columns");
                    return new Link(
                            row.getLong("id"),
                            depth,
                            row.getInteger("table_id"),
                            List.of(row.getArrayOfStrings("by_columns")),
                            Stream.of(row.getArrayOfStrings("owner_keys"))
                                    .map(ComparisonKey::parse)
                                    .toList(),
                            columns == null ? null : List.of(columns),
                            below(row.getLong("id"), depth + 1, rows));
                })
                .toList();
    }

    static Link load(StoreReader sql, long id) {
        return read(sql.rows("SELECT * FROM erasure_link")).stream()
                .filter(link -> link.id == id)
                .findFirst()
                .orElseThrow();
    }

    /** With all below it. */
    void store(Batch batch, @Nullable Long parentId) {
        batch.send(
                "INSERT INTO erasure_link VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
                id,
                parentId,
                tableId,
                by.toArray(String[]::new),
                keyNames().toArray(String[]::new),
                columns == null ? null : columns.toArray(String[]::new));
        children.forEach(child -> child.store(batch, id));
    }

    /** This one first, and each before those below it. */
    Stream<Link> all() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(Link::all));
    }

    /** Those whose owner is the subject's key, at all times. */
    List<Link> namingTheSubject() {
        return all().filter(link -> link.depth <= 1).toList();
    }

    /** Whether a row of it is the owner of others for as long as it is the subject's. */
    boolean handsOn() {
        return depth > 0 && !children.isEmpty();
    }

    /** A key of the table above, as an owner. */
    String owner(String key) {
        return ComparisonKey.of(keys, key);
    }

    /** @throws UserError if the catalog lacks it */
    StoredTable table(StoredCatalog catalog) {
        return catalog.tableWithId(tableId)
                .orElseThrow(() -> UserError.conflict(
                        "erasure_needs_contract",
                        "a contract for each table of an erasure under way",
                        "none for the store's table " + tableId,
                        "Put the contract back until the erasure is done."));
    }

    /** The columns of {@link #by} as a table's newest contract has them. Null if it has lost one. */
    @Nullable
    List<Column> byIn(Table table) {
        List<Column> found = by.stream()
                .flatMap(name -> Stream.ofNullable(ProtectedColumn.find(table, name, null)))
                .map(column -> column.versions().get(0))
                .filter(table.contract().columns()::contains)
                .toList();
        return found.size() == by.size() ? found : null;
    }
}
