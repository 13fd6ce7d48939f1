package dev.stichtag.search;

import dev.stichtag.store.KnownAt;

/**
 * The vectors that one model gave. Each names the batch that stored it, so a replay has no more of them than its original.
 *
 * @param probe the model's vector for {@link EmbeddingClient#PROBE}
 * @param schema pgvector's, quoted
 */
record VectorSpace(int id, String model, int characters, Vector probe, String schema) {
    /** The most that pgvector's HNSW takes. */
    private static final int GRAPH_DIMENSIONS = 2000;

    /** The most that one HNSW search gives. */
    private static final int CANDIDATES = 1000;

    String vectors() {
        return vectors(id);
    }

    static String vectors(int id) {
        return "vectors_" + id;
    }

    String graph() {
        return vectors() + "_graph";
    }

    String type() {
        return schema + ".vector";
    }

    boolean fitsGraph() {
        return probe.dimensions() <= GRAPH_DIMENSIONS;
    }

    /**
     * By the cosine of a text's vector and the query's.
     *
     * @param approximate whether to score only the candidates that HNSW finds
     */
    Scoring scoring(Vector query, long known, boolean approximate) {
        return parameters -> {
            String vector = parameters.add(query.toString(), "text") + "::" + type();
            String distance = "embedding OPERATOR(" + schema + ".<=>) ";
            // The setting lasts for the statement, and is made before the search needs its vector.
            String from = approximate
                    ? "(SELECT * FROM %s ORDER BY %s(SELECT %s WHERE set_config('hnsw.ef_search', '%4$d', true) <> '') LIMIT %4$d) v"
                            .formatted(vectors(), distance, vector, CANDIDATES)
                    : vectors();
            return "SELECT digest, 1 - (%s(SELECT %s)) AS score FROM %s WHERE embedding IS NOT NULL AND %s"
                    .formatted(distance, vector, from, KnownAt.by("batch_id", parameters.add(known, "bigint")));
        };
    }
}
