package dev.stichtag.feature;

import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredRecord;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Project;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Conversion;
import dev.stichtag.project.expression.ComparisonSql;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Json;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Words;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives each table a read-only SQL view of its changes, with the typed columns of its newest contract. */
public final class HistoryViews {
    private static final int LONGEST_NAME = 63;
    private static final String SUFFIX = "_changes";

    /** The lateral steps keep PostgreSQL from unpacking a record once for each column. */
    private static final String QUERY = """
            SELECT h.key AS __key, h.seq AS __seq, h.op::text AS __op,
                CASE h.origin %3$s END AS __origin,
                instant(h.event_us) AS __event_time, instant(h.event_us + h.delay_us::bigint) AS __ingestion_time, instant(b.stored_us) AS __stored_time,
                h.transaction AS __transaction, h.position AS __position, b.number AS __batch,
                l.kafka_topic AS __topic, (unpack(h.details))[1]::integer AS __partition, (unpack(h.details))[2]::bigint AS __offset,
                c.version AS __contract_version,
                CASE WHEN h.op IN ('d', 't') THEN '{}' ELSE array_remove(ARRAY[%4$s]::text[], NULL) END AS __unknown, $erased = ANY(l.slots) AS __erased,
                %2$s
            FROM %1$s h JOIN layout l ON l.id = h.layout_id JOIN contract c ON c.id = l.contract_id JOIN batch b ON b.id = h.batch_id,
                LATERAL (SELECT unpack(h.row_values, h.key) AS texts OFFSET 0) r
            WHERE NOT h.$whole""";

    private HistoryViews() {}

    /** A name that is too long for PostgreSQL is cut, and gets the table's id. */
    static String nameOf(StoredTable table) {
        String name = table.name();
        String end = bytes(name + SUFFIX) <= LONGEST_NAME ? SUFFIX : "_" + table.id() + SUFFIX;
        while (bytes(name + end) > LONGEST_NAME) {
            name = name.substring(0, name.offsetByCodePoints(name.length(), -1));
        }
        return name + end;
    }

    private static int bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8).length;
    }

    /**
     * Creates the views, or replaces those that differ. Not for the event loop.
     *
     * @throws StoreFailures.Rejected if a query holds a view, or a user's own view stands on a column that goes
     */
    public static void install(StoreWriter store, Project project, StoredCatalog catalog) {
        StoreFailures.Rejected refused = null;
        for (StoredTable table : catalog.tables().values()) {
            String query = query(table, project.droppedSlots(table.table()));
            try {
                store.batch(batch -> {
                    batch.lock("history views");
                    return batch.rows("SELECT install_view($1, $2)::text", nameOf(table), query);
                });
            } catch (StoreFailures.Rejected e) {
                // The other tables go on.
                refused = e;
            }
        }
        if (refused != null) {
            throw refused;
        }
    }

    private static String query(StoredTable table, Set<String> dropped) {
        List<String> values = new ArrayList<>();
        List<String> unknown = new ArrayList<>();
        for (Column column : table.contract().columns()) {
            if (!dropped.contains(column.slot())) {
                values.add(
                        SqlTypes.fromText(text(column), column.type()) + " AS " + SqlQuoting.identifier(column.name()));
                unknown.add("CASE WHEN NOT (l.slots && %1$s) OR l.unavailable && %1$s THEN %2$s END"
                        .formatted(slots(column), SqlQuoting.literal(column.name())));
            }
        }
        String origins = Stream.of(Origin.values())
                .map(origin -> "WHEN '%s' THEN '%s'".formatted(origin.code(), Words.of(origin)))
                .collect(Collectors.joining(" "));
        return QUERY.replace("$erased", SqlQuoting.literal(Change.ERASED))
                .replace("$whole", StoredRecord.ERASED_WHOLE)
                .formatted(table.history(), String.join(",\n", values), origins, String.join(", ", unknown));
    }

    /** Those in which this column's values are, under any version. */
    private static String slots(Column column) {
        return Stream.iterate(column, Objects::nonNull, Column::previous)
                .map(each -> SqlQuoting.literal(each.slot()))
                .distinct()
                .collect(Collectors.joining(", ", "ARRAY[", "]"));
    }

    /** The twin of {@code RowImage}: the column's own slot, or else that of the version before, converted. */
    private static String text(Column column) {
        Column previous = column.previous();
        if (previous != null && previous.slot().equals(column.slot())) {
            return text(previous);
        }
        String slot = SqlQuoting.literal(column.slot());
        String own = "r.texts[array_position(l.slots, " + slot + ")]";
        return previous == null
                ? own
                : "CASE WHEN %s = ANY(l.slots) THEN %s ELSE %s END"
                        .formatted(slot, own, converted(text(previous), previous, column.conversion()));
    }

    private static String converted(String text, Column older, @Nullable Conversion conversion) {
        if (conversion == null) {
            return text;
        }
        String value;
        if (conversion.factor() != null) {
            value = "(v::numeric * " + conversion.factor().toPlainString() + ")::text";
        } else {
            String key = older.type().kind() == ColumnType.Kind.DECIMAL
                    ? "trim_scale(v::numeric)::text"
                    : ComparisonSql.key("v", older.comparison().key());
            value = "coalesce(%s::jsonb ->> v, %s::jsonb ->> %s, v)"
                    .formatted(
                            SqlQuoting.literal(Json.write(conversion.replacements())),
                            SqlQuoting.literal(Json.write(new TreeMap<>(conversion.byOlderValue()))),
                            key);
        }
        return "(SELECT CASE WHEN h.event_us >= %d THEN v ELSE %s END FROM (SELECT %s AS v) o)"
                .formatted(Objects.requireNonNullElse(conversion.untilMicros(), Long.MAX_VALUE), value, text);
    }
}
