package dev.stichtag.feature.export;

import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import java.util.Arrays;
import java.util.List;

/**
 * All that changes a table's exported versions without a batch of its own: erasures, retention, and the columns that are
 * read. An earlier export can be continued only while this stays the same.
 */
record ExportState(List<VersionExport.AppliedErasure> erasures, String digest) {
    static ExportState of(StoreReader sql, StoredTable table, List<Column> columns) {
        List<VersionExport.AppliedErasure> erasures = sql.rows("""
                        SELECT id, subject, encode(key_hash, 'hex') AS hex, requested_us, (records ->> $1::text)::bigint AS count FROM erasure
                        WHERE (records ->> $1::text)::bigint > 0 ORDER BY id""", table.name()).stream()
                .map(row -> new VersionExport.AppliedErasure(
                        row.getLong("id"),
                        row.getString("subject"),
                        row.getString("hex"),
                        Micros.instant(row.getLong("requested_us")),
                        row.getLong("count")))
                .toList();
        String horizon = sql.row(
                        "SELECT (SELECT (versions_us, rows_us, passing)::text FROM horizon WHERE table_id = $1 AND versions_us IS NOT NULL)",
                        table.id())
                .getString(0);
        String state = Json.write(Arrays.asList(
                table.contract().fingerprint(),
                columns.stream().map(Column::name).toList(),
                erasures,
                horizon));
        return new ExportState(erasures, Digest.hex(state).substring(0, 16));
    }
}
