package dev.stichtag.reconcile;

import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Micros;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds rows that have left the source as one old range of a column, as when a partition is detached. Lost deletes
 * rarely look like that, and to repair an archiving would change every sum over those rows.
 */
final class OldRange {
    private static final Duration OLD = Duration.ofDays(7);
    private static final int LEAST_AT_THE_START = 2;
    private static final int LEAST_ELSEWHERE = 5;

    /**
     * A hole is a run of rows that are gone, between two values that the source still has. Rows that are gone and tie
     * with one of those two are held with it.
     */
    private static final String HOLD = """
            WITH gone AS MATERIALIZED (SELECT key, %2$s AS v FROM %1$s_odd WHERE op = 'd'),
            placed AS (
                SELECT v, kept, max(v) FILTER (WHERE kept) OVER (ORDER BY v) AS below, min(v) FILTER (WHERE kept) OVER (ORDER BY v DESC) AS above
                FROM (SELECT v, false AS kept FROM gone UNION ALL SELECT DISTINCT %3$s, true FROM %1$s) r WHERE v IS NOT NULL),
            holes AS MATERIALIZED (SELECT below, above FROM placed WHERE NOT kept AND above > v GROUP BY below, above HAVING %4$s),
            held AS (
                UPDATE %1$s_odd o SET held = true FROM gone g
                WHERE o.key = g.key AND NOT o.held AND EXISTS (SELECT FROM holes WHERE g.v <= above AND (g.v >= below OR below IS NULL)) RETURNING g.v)
            SELECT count(*) AS held FROM held""";

    private OldRange() {}

    /** The columns by which a table may be archived: its times, or else a key that counts up. */
    static List<Column> columns(Contract contract) {
        List<Column> times = contract.columns().stream()
                .filter(column -> column.type().isMoment())
                .toList();
        return times.isEmpty()
                        && contract.key().size() == 1
                        && contract.key().get(0).type().isNumber()
                ? contract.key()
                : times;
    }

    /** Marks such rows as held, and says which they are. Null if there are none. */
    static @Nullable String hold(StoreWriter store, StagingTable stage, long snapshotMicros) {
        if (store.row("SELECT count(*) FROM " + stage.name() + "_odd WHERE op = 'd'")
                        .getLong(0)
                < LEAST_AT_THE_START) {
            return null;
        }
        String found = null;
        for (Column column : columns(stage.table().contract())) {
            String statement = HOLD.formatted(
                    stage.name(),
                    value(stage, "stream", column),
                    value(stage, "image", column),
                    isOldRange(column.type(), snapshotMicros));
            Row range = store.batch(batch -> {
                batch.execute("SET LOCAL enable_seqscan = on");
                return batch.row(statement);
            });
            if (found == null && range.getLong("held") > 0) {
                found = range.getLong("held") + " rows have left the source as one old range of " + column.name();
            }
        }
        return found;
    }

    private static String isOldRange(ColumnType type, long snapshotMicros) {
        return type.isMoment()
                ? "max(v) < instant(%d) AND CASE WHEN below IS NULL THEN count(*) >= %d ELSE count(*) >= %d AND above - interval '1 day' > below END"
                        .formatted(snapshotMicros - Micros.of(OLD), LEAST_AT_THE_START, LEAST_ELSEWHERE)
                : "below IS NULL AND count(*) >= " + LEAST_ELSEWHERE;
    }

    private static String value(StagingTable stage, String image, Column column) {
        return SqlTypes.fromText(image + "[" + StagedImages.placeOf(stage.table(), column.name()) + "]", column.type());
    }
}
