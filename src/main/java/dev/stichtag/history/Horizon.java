package dev.stichtag.history;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;

/**
 * What retention keeps of a table. Unlike all else that an answer rests on, it is today's under every receipt.
 *
 * @param versionsMicros the earliest instant that is answered
 * @param rowsMicros rows that are dated before it are dropped whole
 * @param firstNumber the oldest batch that answers
 */
public record Horizon(long versionsMicros, long rowsMicros, long firstNumber) {
    public static final Horizon NONE = new Horizon(Long.MIN_VALUE, Long.MIN_VALUE, 0);

    /** The SQL for a table's, which {@link #of} reads. */
    public static String ofTable(String tableId) {
        return "(SELECT ARRAY[versions_us, rows_us, first_number] FROM horizon WHERE table_id = " + tableId + ")";
    }

    public static Horizon of(Row row, String column) {
        Long[] parts = row.getArrayOfLongs(column);
        return parts == null
                ? NONE
                : new Horizon(
                        requireNonNullElse(parts[0], Long.MIN_VALUE),
                        requireNonNullElse(parts[1], Long.MIN_VALUE),
                        parts[2]);
    }

    public static Horizon load(StoreReader sql, StoredTable table) {
        return of(sql.row("SELECT " + ofTable("$1") + " AS horizon", table.id()), "horizon");
    }

    /** @throws UserError unless the table is answered for that instant and batch */
    public void require(String table, long asOfMicros, long known) {
        if (asOfMicros < versionsMicros) {
            throw UserError.unprocessable(
                    "before_retention",
                    "an instant from " + Micros.text(versionsMicros) + " on, since when the history of " + table
                            + " is retained",
                    Micros.text(asOfMicros),
                    "Ask about a later one.");
        }
        if (known < firstNumber) {
            throw UserError.unprocessable(
                    "before_retention",
                    "a receipt or known_at from batch " + firstNumber + " on, since when what was known of " + table
                            + " is retained",
                    "one of batch " + known,
                    "Ask with as_of alone.");
        }
    }
}
