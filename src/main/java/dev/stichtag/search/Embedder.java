package dev.stichtag.search;

import dev.stichtag.project.EmbeddingSettings;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Leases;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Gives the texts of one index their vectors, in the order in which they were indexed. It holds no lock or connection while
 * it waits for the endpoint.
 *
 * <p>A new model fills a space of its own. The old space answers until that has caught up, for as long as the endpoint
 * still has the old model.
 */
final class Embedder {
    private static final Logger LOG = Logger.getLogger(Embedder.class);
    private static final int PATIENCE_SECONDS = 60;

    /** One that is awaited, and those that were given up with the lease. */
    private static final int REQUESTS_AT_ONCE = 4;

    private static final Duration FIRST_RETRY = Duration.ofMillis(250);
    private static final Duration LAST_RETRY = Duration.ofSeconds(30);

    /** Texts that one step looks at. After a rebuild of the index, most have their vectors. */
    private static final int LOOK = 2000;

    /** A text that is refused at this length is not refused for its length. */
    private static final int SHORTEST = 32;

    private final StoreWriter store;
    private final StoredIndex index;
    private final EmbeddingSettings embedding;
    private final EmbeddingClient endpoint;
    private final VectorSpaces spaces;
    private final Leases leases;
    private final EmbeddingClient.Limits limits;
    private volatile @Nullable VectorSpace own;
    private volatile boolean doubted = true;
    private volatile boolean stopped;
    private boolean wasInForce;
    private boolean oldModelSeen;
    private boolean leased;
    private Duration retry = Duration.ZERO;
    private long retryAtNanos = System.nanoTime();

    private record Text(long id, UUID digest, String text) {}

    private record Embedded(UUID digest, @Nullable Vector vector) {}

    Embedder(
            StoreWriter store,
            StoredIndex index,
            EmbeddingSettings embedding,
            EmbeddingClient endpoint,
            VectorSpaces spaces) {
        this.store = store;
        this.index = index;
        this.embedding = embedding;
        this.endpoint = endpoint;
        this.spaces = spaces;
        leases = new Leases(store);
        limits = EmbeddingClient.Limits.of(PATIENCE_SECONDS, REQUESTS_AT_ONCE, () -> !stopped && (!leased || lease()));
    }

    /** The space of the declared model; null until the endpoint has answered. */
    @Nullable
    VectorSpace space() {
        return own;
    }

    /** Makes it ask the endpoint anew which model it has. */
    void doubt() {
        doubted = true;
    }

    void stop() {
        stopped = true;
    }

    /** Returns whether more is waiting. For one thread. */
    boolean work() {
        if (System.nanoTime() - retryAtNanos < 0) {
            return false;
        }
        try {
            return step();
        } catch (EmbeddingClient.Failure e) {
            doubted |= e.fault() == EmbeddingClient.Fault.MODEL;
            failed(e.refusal());
        } catch (UserError e) {
            failed(e);
        }
        return false;
    }

    private void failed(UserError refusal) {
        if (stopped) {
            return;
        }
        if (retry.isZero()) {
            LOG.warn("The vectors of the index " + index.index().name() + " wait. " + refusal.getMessage());
        }
        retry = retry.isZero() ? FIRST_RETRY : Collections.min(List.of(retry.multipliedBy(2), LAST_RETRY));
        retryAtNanos = System.nanoTime() + retry.toNanos();
        spaces.report(refusal.getMessage());
    }

    private void succeeded() {
        retry = Duration.ZERO;
        spaces.report(null);
    }

    private boolean step() {
        VectorSpace space = own;
        leased = false;
        if (space == null || doubted) {
            spaces.requirePgvector();
            VectorSpace found = spaces.provide(embedding, endpoint.probe(limits));
            wasInForce &= space != null && space.id() == found.id();
            space = found;
            own = found;
            doubted = false;
            oldModelSeen = false;
            succeeded();
        }
        VectorSpace answering = wasInForce ? space : spaces.inForce(Long.MAX_VALUE);
        wasInForce = answering != null && answering.id() == space.id();
        if (!wasInForce && (answering == null || !keepUp(answering))) {
            spaces.putInForce(space);
            return true;
        }
        Waiting waiting = waiting(space);
        boolean filled = fill(space, waiting);
        // Texts that came meanwhile must not put the change off for ever.
        if (!wasInForce && waiting.complete && (filled || waiting.throughId == null) && isIndexBuilt()) {
            spaces.putInForce(space);
        }
        return filled;
    }

    private boolean isIndexBuilt() {
        return store.row("SELECT through > 0 FROM search_index WHERE id = $1", index.id())
                .getBoolean(0);
    }

    /** Returns false if the endpoint no longer has that space's model. */
    private boolean keepUp(VectorSpace old) {
        try {
            if (!oldModelSeen) {
                endpoint.embed(old, List.of(), limits);
                oldModelSeen = true;
            }
            fill(old, waiting(old));
            return true;
        } catch (EmbeddingClient.Failure e) {
            return e.fault() == EmbeddingClient.Fault.OUTAGE;
        }
    }

    /**
     * The next texts without a vector.
     *
     * @param throughId up to which all others have one; null if there is no further text
     * @param complete whether they are the last
     */
    private record Waiting(List<Text> texts, @Nullable Long throughId, boolean complete) {}

    private Waiting waiting(VectorSpace space) {
        // One place in each request is the probe's.
        int most = embedding.batchSize() - 1;
        String next = "SELECT * FROM %s WHERE id > %s ORDER BY id LIMIT %d"
                .formatted(index.texts(), VectorSpaces.progress(space, index, Long.toString(Long.MAX_VALUE)), LOOK);
        Row ends = store.row(
                "SELECT (SELECT max(id) FROM (%s) t), (SELECT max(id) FROM %s)".formatted(next, index.texts()));
        Long lastId = ends.getLong(0);
        if (lastId == null) {
            return new Waiting(List.of(), null, true);
        }
        List<Text> texts = store.list(
                row -> new Text(row.getLong(0), row.getUUID(1), row.getString(2)),
                """
                        SELECT id, digest, left(text, $1) FROM (%s) t
                        WHERE id <= $2 AND text <> '' AND NOT EXISTS (SELECT FROM %s v WHERE v.digest = t.digest OFFSET 0) ORDER BY id LIMIT $3""".formatted(next, space.vectors()),
                space.characters(),
                lastId,
                (long) most);
        long throughId = texts.size() < most ? lastId : texts.get(most - 1).id;
        return new Waiting(texts, throughId, throughId == ends.getLong(1));
    }

    /** Returns whether it did anything. */
    private boolean fill(VectorSpace space, Waiting waiting) {
        leased = waiting.throughId != null && lease();
        if (!leased) {
            if (waiting.throughId == null && !retry.isZero()) {
                succeeded();
            }
            return false;
        }
        List<Embedded> vectors = waiting.texts.isEmpty() ? List.of() : embed(space, waiting.texts);
        store.batch(batch -> {
            batch.lock(space.vectors());
            new BulkRows<>(vectors, batch.id())
                    .text("digest", each -> each.digest.toString())
                    .text("embedding", each -> Objects.toString(each.vector, null))
                    .run(
                            batch,
                            "INSERT INTO %s SELECT $1, digest::uuid, embedding::%s FROM <rows> WHERE EXISTS (SELECT FROM %s WHERE digest = r.digest::uuid OFFSET 0) ON CONFLICT DO NOTHING"
                                    .formatted(space.vectors(), space.type(), index.texts()));
            return batch.rows(
                    "INSERT INTO vector_progress VALUES ($1, $2, $3, greatest($4, %s))"
                            .formatted(VectorSpaces.progress(space, index, "$3::bigint")),
                    space.id(),
                    index.id(),
                    batch.number(),
                    waiting.throughId);
        });
        succeeded();
        return true;
    }

    private boolean lease() {
        return leases.hold("vectors " + index.id() + " " + embedding.model());
    }

    /** What is refused is halved, first the list and then the text, so that one text cannot hold up the rest. */
    private List<Embedded> embed(VectorSpace space, List<Text> texts) {
        try {
            List<Vector> vectors =
                    endpoint.embed(space, texts.stream().map(Text::text).toList(), limits);
            return IntStream.range(0, texts.size())
                    .mapToObj(i -> new Embedded(texts.get(i).digest, vectors.get(i)))
                    .toList();
        } catch (EmbeddingClient.Failure e) {
            if (e.fault() != EmbeddingClient.Fault.INPUT) {
                throw e;
            }
        }
        // This fails too unless the texts were the reason.
        endpoint.embed(space, List.of(EmbeddingClient.PROBE), limits);
        lease();
        if (texts.size() > 1) {
            List<Embedded> both = new ArrayList<>(embed(space, texts.subList(0, texts.size() / 2)));
            both.addAll(embed(space, texts.subList(texts.size() / 2, texts.size())));
            return both;
        }
        Text text = texts.get(0);
        return text.text.length() <= SHORTEST
                ? List.of(new Embedded(text.digest, null))
                : embed(
                        space,
                        List.of(new Text(text.id, text.digest, SearchText.start(text.text, text.text.length() / 2))));
    }
}
