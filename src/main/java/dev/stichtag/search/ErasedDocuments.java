package dev.stichtag.search;

import dev.stichtag.history.Horizon;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.ValiditySpan;
import dev.stichtag.history.ValiditySpans;
import dev.stichtag.history.erasure.DerivedData;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Keys;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Holds the documents, texts and vectors of every index to erasure and retention, those of replaced indexes too. */
record ErasedDocuments(StoreWriter store, StoredIndexes indexes, Collection<StoredIndex> own) implements DerivedData {
    /** The vector spaces of a table's indexes. */
    private static final String SPACES =
            "SELECT DISTINCT s.id, s.name FROM vector_space s JOIN search_index i USING (name) WHERE i.table_id = $1 ORDER BY s.id";

    /** The keys for which an index reflects the batches up to a number. */
    private record Part(StoredIndex index, long through, List<String> keys, long newest) {
        void spans(Batch batch, Consumer<List<ValiditySpan>> sink) {
            new ValiditySpans(batch, index.table(), index.index().columns(), 0, through)
                    .only(keys, (some, all) -> sink.accept(some));
        }
    }

    @Override
    public void lock(Batch batch, StoredTable table) {
        batch.lock("indexes");
        batch.rows(SPACES, table.id()).forEach(row -> batch.lock(VectorSpace.vectors(row.getInteger("id"))));
        batch.rows("SELECT FROM search_index WHERE table_id = $1 ORDER BY id FOR NO KEY UPDATE", table.id());
    }

    @Override
    public Runnable deriveAnew(Batch batch, StoredTable table, Set<String> keys) {
        List<Part> parts = new ArrayList<>();
        for (Row row :
                batch.rows("SELECT id, through, pass_to, pass_key FROM search_index WHERE table_id = $1", table.id())) {
            String passed = row.getString("pass_key");
            long through = row.getLong("through");
            keys.stream()
                    .collect(Collectors.groupingBy(key -> passed != null && Keys.compare(key, passed) <= 0
                            ? row.getLong("pass_to")
                            : Long.valueOf(through)))
                    .forEach((number, some) ->
                            parts.add(new Part(indexes.load(row.getInteger("id")), number, some, through)));
        }
        parts.removeIf(part -> part.through == 0);
        Map<StoredIndex, Set<UUID>> digests = new HashMap<>();
        parts.forEach(part -> part.spans(
                batch,
                spans -> digests.computeIfAbsent(part.index, none -> new HashSet<>())
                        .addAll(Documents.remove(batch, part.index, spans))));
        return () -> {
            parts.forEach(
                    part -> part.spans(batch, spans -> Documents.write(batch, part.index, spans, part.newest + 1)));
            Set<UUID> gone = new HashSet<>();
            digests.forEach((index, some) -> gone.addAll(Documents.removeUnusedTexts(batch, index, some)));
            removeUnusedVectors(batch, table, "digest = ANY($1)", (Object) gone.toArray(UUID[]::new));
        };
    }

    /** A space serves all indexes of its name. */
    private void removeUnusedVectors(Batch batch, StoredTable table, String condition, Object... parameters) {
        for (Row space : batch.rows(SPACES, table.id())) {
            batch.send(
                    "DELETE FROM " + VectorSpace.vectors(space.getInteger("id")) + " v WHERE " + condition
                            + batch
                                    .rows("SELECT id FROM search_index WHERE name = $1", space.getString("name"))
                                    .stream()
                                    .map(row -> " AND NOT EXISTS (SELECT FROM "
                                            + indexes.load(row.getInteger("id")).texts()
                                            + " t WHERE t.digest = v.digest)")
                                    .collect(Collectors.joining()),
                    parameters);
        }
    }

    /** Empties the indexes and the vector spaces that were replaced or given up before the oldest batch that answers. */
    @Override
    public void prune(StoredTable table, Horizon horizon, boolean held) {
        store.inBatch(batch -> {
            lock(batch, table);
            List<Row> emptied = batch.rows(
                    """
                    UPDATE search_index i SET through = 0, pass_to = NULL, pass_key = NULL WHERE table_id = $1 AND id <> ALL($3) AND (through > 0 OR pass_to IS NOT NULL)
                    AND (name <> ALL($4) AND through <= $2 OR NOT EXISTS (SELECT FROM search_definition d WHERE d.index_id = i.id
                        AND NOT EXISTS (SELECT FROM search_definition n WHERE n.name = d.name AND n.number > d.number AND n.number <= $2)))
                    RETURNING id""",
                    table.id(),
                    horizon.firstNumber(),
                    own.stream().map(StoredIndex::id).toArray(Integer[]::new),
                    own.stream().map(index -> index.index().name()).toArray(String[]::new));
            for (Row row : emptied) {
                StoredIndex index = indexes.load(row.getInteger("id"));
                batch.execute("TRUNCATE %s, %s; DELETE FROM vector_progress WHERE index_id = %d"
                        .formatted(index.documents(), index.texts(), index.id()));
            }
            if (!emptied.isEmpty()) {
                removeUnusedVectors(batch, table, "true");
            }
            for (Row space : batch.rows("SELECT id FROM (" + SPACES + """
                    ) s WHERE EXISTS (SELECT FROM vector_progress WHERE space_id = s.id) AND (SELECT bool_and(
                        EXISTS (SELECT FROM vector_definition n WHERE n.name = d.name AND n.number > d.number AND n.number <= $2)
                        AND NOT EXISTS (SELECT FROM vector_progress p WHERE p.space_id = s.id AND p.number > $2)) FROM vector_definition d WHERE d.space_id = s.id)""", table.id(), horizon.firstNumber())) {
                batch.execute("TRUNCATE %s; DELETE FROM vector_progress WHERE space_id = %d"
                        .formatted(VectorSpace.vectors(space.getInteger("id")), space.getInteger("id")));
            }
        });
    }
}
