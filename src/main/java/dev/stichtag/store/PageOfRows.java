package dev.stichtag.store;

import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** As many rows of a statement as a page holds. The store sends only one more. */
public record PageOfRows(List<Row> rows, boolean more) {
    /** The size of a row {@code p} that is answered as it is. */
    public static final String WHOLE_ROW = "octet_length(p::text)";

    /**
     * @param statement gives its rows in order, and up to one more than the limit
     * @param bytes SQL for what a row {@code p} adds to the page
     */
    public static PageOfRows read(
            StoreReader sql, String statement, String bytes, int limit, @Nullable Object... parameters) {
        return sql.await(ask(sql, statement, bytes, limit, parameters));
    }

    public static Uni<PageOfRows> ask(
            StoreReader sql, String statement, String bytes, int limit, @Nullable Object... parameters) {
        Uni<List<Row>> asked = sql.ask("""
                SELECT * FROM (
                    SELECT *, coalesce(sum("$bytes") OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) < %1$d AS "$fits",
                              coalesce(sum("$bytes") OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING), 0) < %1$d AS "$sent"
                    FROM (SELECT *, %2$s AS "$bytes" FROM (%3$s) p OFFSET 0) p) p
                WHERE "$sent\"""".formatted(PageSize.BYTES, bytes, statement), parameters);
        return asked.map(rows -> {
            List<Row> page = rows.stream()
                    .filter(row -> row.getBoolean("$fits"))
                    .limit(limit)
                    .toList();
            return new PageOfRows(page, page.size() < rows.size());
        });
    }

    /** The last row's {@code id}, if there are more. */
    public @Nullable String nextId() {
        return more ? rows.get(rows.size() - 1).getLong("id").toString() : null;
    }
}
