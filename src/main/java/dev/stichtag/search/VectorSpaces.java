package dev.stichtag.search;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.EmbeddingSettings;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Json;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The vector spaces of one index's name, and which of them answers at a batch. */
record VectorSpaces(StoreWriter store, String name) {
    private static final String LOCK = "vector spaces";

    /**
     * Creates the extension if it can.
     *
     * @throws UserError if it cannot
     */
    void requirePgvector() {
        if (schema(store) != null) {
            return;
        }
        if (!store.anyRow("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")) {
            String version = store.row("SELECT (current_setting('server_version_num')::int / 10000)::text")
                    .getString(0);
            throw pgvectorMissing(
                    "that its PostgreSQL " + version + " does not have it",
                    "Install pgvector on the store's server: postgresql-" + version
                            + "-pgvector from apt.postgresql.org,"
                            + " or pgvector from conda-forge. The built-in store cannot have it: set STICHTAG_STORE_URL"
                            + " or STICHTAG_POSTGRES_BIN to a PostgreSQL that does.");
        }
        try {
            store.inBatch(batch -> {
                batch.lock(LOCK);
                batch.execute("CREATE EXTENSION IF NOT EXISTS vector");
            });
        } catch (StoreFailures.Rejected e) {
            throw pgvectorMissing(
                    "that it cannot be created (" + e.reason() + ")",
                    "Run CREATE EXTENSION vector in the store's database, as a superuser.");
        }
    }

    private static UserError pgvectorMissing(String found, String next) {
        return UserError.unprocessable(
                "pgvector_missing",
                "the extension pgvector in the store",
                found,
                next + " Full-text search works without it.");
    }

    private static @Nullable String schema(StoreReader sql) {
        return sql.first(
                        row -> SqlQuoting.identifier(row.getString(0)),
                        "SELECT nspname::text FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace WHERE extname = 'vector'")
                .orElse(null);
    }

    /** Finds or creates the space of the model that gave this probe. */
    VectorSpace provide(EmbeddingSettings embedding, Vector probe) {
        VectorSpace space = store.batch(batch -> {
            batch.lock(LOCK);
            return load(batch, "model = $2 AND characters = $3", embedding.model(), embedding.characters()).stream()
                    .filter(each -> each.probe().isAlike(probe))
                    .findFirst()
                    .orElseGet(() -> create(batch, embedding, probe));
        });
        if (embedding.approximate() && space.fitsGraph() && !hasGraph(space)) {
            store.inBatch(batch -> {
                batch.lock(space.vectors());
                batch.execute("CREATE INDEX IF NOT EXISTS %s ON %s USING hnsw (embedding %s.vector_cosine_ops)"
                        .formatted(space.graph(), space.vectors(), space.schema()));
            });
        }
        return space;
    }

    private VectorSpace create(Batch batch, EmbeddingSettings embedding, Vector probe) {
        int id = batch.row(
                        "INSERT INTO vector_space (name, model, characters, probe) VALUES ($1, $2, $3, $4) RETURNING id",
                        name,
                        embedding.model(),
                        embedding.characters(),
                        probe.toString())
                .getInteger(0);
        VectorSpace space =
                new VectorSpace(id, embedding.model(), embedding.characters(), probe, requireNonNull(schema(batch)));
        batch.execute("""
                CREATE TABLE %1$s (batch_id bigint NOT NULL, digest uuid PRIMARY KEY, embedding %2$s(%3$d));
                ALTER TABLE %1$s ALTER embedding SET STORAGE MAIN;
                CREATE INDEX ON %1$s (batch_id) WHERE embedding IS NULL""".formatted(space.vectors(), space.type(), probe.dimensions()));
        return space;
    }

    boolean hasGraph(VectorSpace space) {
        return store.row("SELECT to_regclass($1) IS NOT NULL", space.graph()).getBoolean(0);
    }

    @Nullable
    VectorSpace inForce(long number) {
        return inForce(store, number);
    }

    private @Nullable VectorSpace inForce(StoreReader sql, long number) {
        return load(
                        sql,
                        "id = (SELECT space_id FROM vector_definition WHERE name = $1 AND number <= $2 ORDER BY number DESC LIMIT 1)",
                        number)
                .stream()
                .findFirst()
                .orElse(null);
    }

    void putInForce(VectorSpace space) {
        store.batch(batch -> {
            batch.lock(LOCK);
            VectorSpace current = inForce(batch, Long.MAX_VALUE);
            return current != null && current.id() == space.id()
                    ? List.of()
                    : batch.rows("INSERT INTO vector_definition VALUES ($1, $2, $3)", name, batch.number(), space.id());
        });
    }

    private List<VectorSpace> load(StoreReader sql, String condition, Object... parameters) {
        List<Row> rows = sql.rows(
                "SELECT id, model, characters, probe FROM vector_space WHERE name = $1 AND " + condition
                        + " ORDER BY id",
                Stream.concat(Stream.of(name), Stream.of(parameters)).toArray());
        return rows.stream()
                .map(row -> new VectorSpace(
                        row.getInteger(0),
                        row.getString(1),
                        row.getInteger(2),
                        requireNonNull(Vector.of(Json.parse(row.getString(3)))),
                        requireNonNull(schema(sql), "A space has pgvector")))
                .toList();
    }

    /** The SQL for the id of the last of an index's texts that a space had at a batch. */
    static String progress(@Nullable VectorSpace space, StoredIndex index, String number) {
        return space == null
                ? "0"
                : "coalesce((SELECT text_id FROM vector_progress WHERE space_id = %d AND index_id = %d AND number <= %s ORDER BY number DESC LIMIT 1), 0)"
                        .formatted(space.id(), index.id(), number);
    }

    @Nullable
    String problem() {
        return store.row("SELECT (SELECT problem FROM vector_problem WHERE name = $1)", name)
                .getString(0);
    }

    void report(@Nullable String problem) {
        if (!Objects.equals(problem, problem())) {
            store.batch(batch -> problem == null
                    ? batch.rows("DELETE FROM vector_problem WHERE name = $1", name)
                    : batch.rows(
                            "INSERT INTO vector_problem VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET problem = $2",
                            name,
                            problem));
        }
    }
}
