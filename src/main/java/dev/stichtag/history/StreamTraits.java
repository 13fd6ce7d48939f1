package dev.stichtag.history;

import dev.stichtag.source.debezium.StreamTrait;
import dev.stichtag.store.Batch;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;

/** Remembers the {@link StreamTrait}s that a table's records have shown. */
public final class StreamTraits {
    private StreamTraits() {}

    public static void note(Batch batch, StoredTable table, StreamTrait trait) {
        batch.send(
                "INSERT INTO table_trait VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                table.id(),
                Words.of(trait),
                batch.id());
    }

    public static Uni<Boolean> has(StoreReader sql, StoredTable table, StreamTrait trait) {
        return sql.ask("SELECT 1 FROM table_trait WHERE table_id = $1 AND trait = $2", table.id(), Words.of(trait))
                .map(rows -> !rows.isEmpty());
    }

    /** SQL for whether the table had shown it by a batch. */
    public static String knownAt(StreamTrait trait, String tableId, String number, String floor) {
        return "EXISTS (SELECT FROM table_trait r WHERE r.table_id = %s AND r.trait = %s AND %s)"
                .formatted(tableId, SqlQuoting.literal(Words.of(trait)), KnownAt.by("r.batch_id", number, floor));
    }
}
