package dev.stichtag.search;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.project.EmbeddingSettings;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The side of one index that searches by meaning. */
final class SemanticSearch {
    private static final int PATIENCE_SECONDS = 10;

    /** A slow endpoint must not take the threads that other requests need. */
    private static final int QUERIES_AT_ONCE = 32;

    private final EmbeddingClient.Limits limits =
            EmbeddingClient.Limits.of(PATIENCE_SECONDS, QUERIES_AT_ONCE, () -> true);
    private final StoreWriter store;
    private final StoredIndex own;
    private final EmbeddingSettings embedding;
    private final EmbeddingClient endpoint;
    private final VectorSpaces spaces;
    private final Embedder embedder;

    /** How far the declared model's vectors are behind the declared index's texts. */
    record Lag(long waiting, double seconds, @Nullable String problem) {}

    SemanticSearch(StoreWriter store, StoredIndex own, EmbeddingSettings embedding) {
        this.store = store;
        this.own = own;
        this.embedding = embedding;
        endpoint = new EmbeddingClient(embedding);
        spaces = new VectorSpaces(store, own.index().name());
        embedder = new Embedder(store, own, embedding, endpoint, spaces);
    }

    Embedder embedder() {
        return embedder;
    }

    /** The documents nearest to the query, among those whose vectors were stored by the moment. Adds its caveats. */
    List<Match> nearest(
            DocumentFinder finder, SearchQuery search, @Nullable PageCursor after, int limit, List<Caveat> caveats) {
        ReadSnapshot snapshot = finder.snapshot();
        VectorSpace space = space(snapshot);
        Vector query = embed(space, search.query());
        addCaveats(space, finder, caveats);
        if (embedding.approximate()
                && !SearchQuery.isReplay(search.when())
                && !finder.hasFewCandidates()
                && spaces.hasGraph(space)) {
            List<Match> found = finder.best(space.scoring(query, snapshot.known(), true), after, limit);
            // Filters, the instant or earlier pages may have used the candidates up. Then all vectors are scored.
            if (found.size() == limit) {
                caveats.add(new Caveat(
                        Caveat.Code.APPROXIMATE,
                        "A nearer row may be missing. With the receipt, every vector is scored"));
                return found;
            }
        }
        return finder.best(space.scoring(query, snapshot.known(), false), after, limit);
    }

    private Vector embed(VectorSpace space, String query) {
        try {
            return endpoint.embed(space, List.of(query), limits).get(0);
        } catch (EmbeddingClient.Failure e) {
            if (e.fault() == EmbeddingClient.Fault.MODEL) {
                embedder.doubt();
            }
            throw e.refusal();
        }
    }

    private VectorSpace space(ReadSnapshot snapshot) {
        VectorSpace space = spaces.inForce(snapshot.known());
        if (space != null) {
            return space;
        }
        spaces.requirePgvector();
        String expected = "vectors of the index " + own.index().name();
        if (spaces.inForce(Long.MAX_VALUE) != null) {
            throw UserError.notFound(
                    "vectors_not_yet_stored",
                    expected,
                    "that it had none at batch " + snapshot.known(),
                    "Ask with as_of alone, or with mode=text.");
        }
        throw UserError.unavailable(
                "embedding_unavailable",
                expected,
                "that the endpoint has not answered yet",
                Objects.requireNonNullElse(spaces.problem(), "Try again shortly."));
    }

    private void addCaveats(VectorSpace space, DocumentFinder finder, List<Caveat> caveats) {
        StoredIndex index = finder.index();
        Row row = store.row(
                """
                SELECT coalesce((SELECT first_number <= $1 FROM %s WHERE id > %s ORDER BY id LIMIT 1), false),
                       EXISTS (SELECT FROM %s v WHERE embedding IS NULL AND %s
                               AND EXISTS (SELECT FROM %s d WHERE d.digest = v.digest AND %s OFFSET 0))""".formatted(
                                index.texts(),
                                VectorSpaces.progress(space, index, "$1"),
                                space.vectors(),
                                KnownAt.by("v.batch_id", "$1"),
                                index.documents(),
                                Documents.visible("$2", "$1")),
                finder.snapshot().known(),
                finder.snapshot().visibleMicros());
        if (row.getBoolean(0)) {
            caveats.add(new Caveat(
                    Caveat.Code.VECTORS_BEHIND, "Rows whose texts have no vector yet are not found by meaning"));
        }
        if (row.getBoolean(1)) {
            caveats.add(new Caveat(
                    Caveat.Code.TEXT_REFUSED, "The endpoint refused a row's text, so it is not found by meaning"));
        }
    }

    Lag lag() {
        VectorSpace space = embedder.space();
        if (space == null) {
            // Until the endpoint answers, the model is taken to be the one that had its name.
            VectorSpace stored = spaces.inForce(Long.MAX_VALUE);
            space = stored != null && stored.model().equals(embedding.model()) ? stored : null;
        }
        Row row =
                store.row("""
                SELECT (SELECT coalesce(max(id), 0) FROM %1$s) - done,
                       coalesce(micros(clock_timestamp()) - (SELECT indexed_us FROM %1$s WHERE id > done ORDER BY id LIMIT 1), 0)
                FROM (SELECT %2$s AS done) p""".formatted(own.texts(), VectorSpaces.progress(space, own, Long.toString(Long.MAX_VALUE))));
        return new Lag(row.getLong(0), row.getLong(1) / 1e6, spaces.problem());
    }

    Search.VectorStatus status() {
        Lag lag = lag();
        VectorSpace answering = spaces.inForce(Long.MAX_VALUE);
        return new Search.VectorStatus(
                embedding.model(), answering == null ? null : answering.model(), lag.waiting, lag.seconds, lag.problem);
    }
}
