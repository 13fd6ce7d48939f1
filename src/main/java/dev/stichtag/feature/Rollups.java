package dev.stichtag.feature;

import dev.stichtag.history.Activity;
import dev.stichtag.history.Groupings;
import dev.stichtag.project.Quoting;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Failures;
import dev.stichtag.store.Sql;
import dev.stichtag.store.Store;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Running counts and sums for entities with many deltas, so that reading one takes an index probe.
 *
 * <p>A rollup covers an entity's deltas up to a batch id. Deltas are only ever added, so a read adds those of later
 * batches and takes off those that its receipt does not know. Nothing depends on a rollup being there or being recent.
 */
public final class Rollups {
    /** A read that finds more deltas than this beyond a rollup asks for it to be brought up to date. */
    private static final int FEW_BEYOND = 64;

    private static final int INSTANTS_PER_CHUNK = 128;
    private static final int ENTITIES_PER_ROUND = 200;

    /** What a row with an unknown value adds to the count. While one is alive, the entity is read from its deltas. */
    private static final long UNKNOWN_ROW = 1L << 36;

    /** As {@code latest_us}: the expression fails for some version, and the entity is read from its deltas. */
    private static final long UNUSABLE = Long.MAX_VALUE;

    /** The spans of some deltas, and as {@code fresh} what they add to the running totals at each instant. */
    private static final String FRESH = """
            WITH spans AS MATERIALIZED (SELECT * FROM %1$s s),
            fresh AS (
                SELECT at_us, sum(n) AS n, sum(x) AS x FROM (
                    SELECT e.at_us, e.weight::bigint AS n, e.weight * s.summand::numeric AS x
                    FROM spans s, LATERAL (VALUES (greatest(s.at_us, s.from_us), s.weight), (s.until_us, -s.weight)) e (at_us, weight)
                    WHERE s.counted AND greatest(s.at_us, s.from_us) < s.until_us AND e.at_us < %2$d
                    UNION ALL SELECT at_us, weight * %4$d, 0 FROM spans WHERE unknown) e
                GROUP BY 1),
            """;

    /** Whether a rollup holds exactly what its deltas give. */
    private static final String AGREES = FRESH + """
            chunks AS (
                SELECT *, lead(start_us) OVER (ORDER BY start_us) AS next_us,
                       coalesce(sum(count_within) OVER earlier, 0) = count_before AND coalesce(sum(sum_within) OVER earlier, 0) = sum_before AS carried
                FROM rollup_chunk WHERE rollup_id = $1 WINDOW earlier AS (ORDER BY start_us ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))
            SELECT NOT EXISTS (
                       SELECT FROM (SELECT at_us, n, x FROM fresh UNION ALL SELECT u.at_us, -u.n, -u.x FROM chunks, unnest(instants, counts, sums) u (at_us, n, x)) e
                       GROUP BY at_us HAVING sum(n) <> 0 OR (sum(x) <> 0 AND count(*) FILTER (WHERE x = 'NaN') <> 2))
                   AND NOT EXISTS (
                       SELECT FROM chunks WHERE NOT carried OR NOT (
                           SELECT (sum(n), sum(x)) = (count_within, sum_within) AND min(at_us) >= start_us AND (next_us IS NULL OR max(at_us) < next_us)
                           FROM unnest(instants, counts, sums) u (at_us, n, x)))""";

    private static final String MERGE = FRESH + """
            housed AS MATERIALIZED (
                SELECT coalesce((SELECT max(start_us) FROM rollup_chunk WHERE rollup_id = $1 AND start_us <= f.at_us), -%2$d) AS home, f.*
                FROM fresh f WHERE n <> 0 OR x <> 0),
            merged AS (
                SELECT home, at_us, sum(n) AS n, sum(x) AS x, row_number() OVER (PARTITION BY home ORDER BY at_us) - 1 AS place,
                       count(*) OVER (PARTITION BY home) AS size
                FROM (SELECT * FROM housed UNION ALL
                      SELECT c.start_us, u.* FROM rollup_chunk c, unnest(c.instants, c.counts, c.sums) u
                      WHERE c.rollup_id = $1 AND c.start_us = ANY(ARRAY(SELECT DISTINCT home FROM housed))) m
                GROUP BY home, at_us),
            written AS (
                INSERT INTO rollup_chunk (rollup_id, start_us, count_within, sum_within, instants, counts, sums)
                SELECT $1, CASE WHEN min(place) = 0 THEN home ELSE min(at_us) END, sum(n), sum(x), array_agg(at_us), array_agg(n::bigint), array_agg(x)
                FROM merged GROUP BY home, place * ((size + %3$d - 1) / %3$d) / size
                ON CONFLICT (rollup_id, start_us) DO UPDATE SET count_within = excluded.count_within, sum_within = excluded.sum_within,
                    instants = excluded.instants, counts = excluded.counts, sums = excluded.sums)
            UPDATE rollup SET through_id = $4, through_number = $5,
                latest_us = greatest(latest_us, (SELECT max(at_us) FROM spans))
            WHERE id = $1""";

    private static final String CARRY = """
            UPDATE rollup_chunk c SET count_before = t.count_before, sum_before = t.sum_before
            FROM (SELECT start_us, count_before AS old_count, sum_before AS old_sum,
                         coalesce(sum(count_within) OVER earlier, 0) AS count_before, coalesce(sum(sum_within) OVER earlier, 0) AS sum_before
                  FROM rollup_chunk WHERE rollup_id = $1
                  WINDOW earlier AS (ORDER BY start_us ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) t
            WHERE c.rollup_id = $1 AND c.start_us = t.start_us AND (t.old_count, t.old_sum) <> (t.count_before, t.sum_before)""";

    /** A rollup {@code r} of an owner that has none holds nothing, and all its deltas are beyond. */
    private static final String READ = """
            SELECT q."$n", %1$d, CASE WHEN bool_and(usable) THEN %2$s END, bool_and(usable),
                   array_agg(%11$s) FILTER (WHERE r."$id" IS NOT NULL AND beyond > %12$d) FROM %3$s
            CROSS JOIN LATERAL (
                SELECT id AS "$id", coalesce(through_id, 0) AS "$through", coalesce(latest_us, 0) AS "$latest", %4$s AS "$point",
                       CASE WHEN id IS NULL THEN 0 WHEN q."$known" >= through_number THEN through_id
                            ELSE least(through_id, (SELECT min(id - 1) FROM batch WHERE number > q."$known" AND number <= through_number)) END AS "$agreed"
                FROM (SELECT) one LEFT JOIN rollup ON grouping_id = %5$d AND entity = %11$s AND feature = %6$s OFFSET 0) r
            LEFT JOIN LATERAL (
                SELECT c.count_before + coalesce(u.n, 0) AS n, c.sum_before + coalesce(u.x, 0) AS x
                FROM (SELECT * FROM rollup_chunk WHERE rollup_id = r."$id" AND start_us <= r."$point" ORDER BY start_us DESC LIMIT 1) c,
                     LATERAL (SELECT sum(n) AS n, sum(x) AS x FROM unnest(c.instants, c.counts, c.sums) u (at_us, n, x) WHERE at_us <= r."$point") u) c ON true
            CROSS JOIN LATERAL (
                SELECT sum(weight * missing) FILTER (WHERE shown) AS n, sum(weight * missing * summand::numeric) FILTER (WHERE shown) AS x,
                       sum(weight * missing * %10$d) FILTER (WHERE unknown AND at_us <= q."$visible") AS unknown, count(*) FILTER (WHERE missing > 0) AS beyond
                FROM (SELECT *, (%7$s)::int - (batch_id <= r."$through")::int AS missing,
                             at_us <= q."$visible" AND from_us <= q."$edge" AND q."$edge" < until_us AS shown FROM %8$s s) s) t
            CROSS JOIN LATERAL (SELECT coalesce(c.n, 0) + coalesce(t.n, 0) + coalesce(t.unknown, 0) AS n, coalesce(c.x, 0) + coalesce(t.x, 0) AS x) total
            CROSS JOIN LATERAL (SELECT total.n < %10$d AND total.x <> 'NaN' AND r."$latest" < %9$d
                                       AND (r."$point" = q."$visible" OR r."$latest" <= r."$point") AS usable) u
            GROUP BY q."$n\"""";

    /** An excluded key is taken off like a batch that is not known. It has no delta before its first record. */
    private static final String BEYOND_OR_EXCLUDED = """
            d.batch_id > least(r."$agreed", (SELECT min(e.batch_id - 1) FROM %s e WHERE e.key = q."$excluded"))
                AND (d.batch_id > r."$agreed" OR d.key = q."$excluded")""";

    private final Store store;
    private final Groupings groupings;
    private final Activity activity;

    public Rollups(Store store, Groupings groupings, Activity activity) {
        this.store = store;
        this.groupings = groupings;
        this.activity = activity;
    }

    /**
     * Selects, for each question and feature: their numbers, the value, whether it can be used, and the owners whose
     * rollups should be brought up to date.
     */
    static Uni<List<Row>> read(Sql sql, ServedView view, List<TypedFeature> features, List<Question> questions) {
        boolean excluding = questions.stream().anyMatch(question -> view.excluded(question) != null);
        return sql.ask(
                view.statement(List.of(Rollups.class, excluding), features, () -> read(view, features, excluding)),
                Question.wideParameters(view, questions));
    }

    private static String read(ServedView view, List<TypedFeature> features, boolean excluding) {
        boolean joined = view.joins().namesEntity();
        String owner = joined ? JoinSql.OWNER : "q.\"$who\"";
        String owners = Question.WIDE_TABLE
                + (joined ? "\n" + new JoinSql(view, features).owners() + " CROSS JOIN " + ReadSql.OWNERS : "");
        String deltas = "d.entity = " + owner + " AND "
                + (excluding ? BEYOND_OR_EXCLUDED.formatted(view.table().history()) : "d.batch_id > r.\"$agreed\"");
        return features.stream()
                .map(typed -> {
                    FeatureSql sql = new FeatureSql(view, typed);
                    return READ.formatted(
                            features.indexOf(typed),
                            sql.additive("sum(total.n)", "sum(total.x)"),
                            owners,
                            typed.feature().window() == null ? "q.\"$visible\"" : "q.\"$edge\"",
                            view.groupingId(),
                            Quoting.literal(typed.rollupName()),
                            Question.knows("s.batch_id") + " AND s.key IS DISTINCT FROM q.\"$excluded\"",
                            sql.spans(deltas),
                            UNUSABLE,
                            UNKNOWN_ROW,
                            owner,
                            FEW_BEYOND);
                })
                .collect(Collectors.joining("\nUNION ALL\n"));
    }

    /** Brings the rollups of some busy entities up to date. Returns whether there were any. */
    public boolean catchUp(Definition definition) {
        List<Activity.Entity> busy = activity.take(ENTITIES_PER_ROUND);
        Map<Integer, Groupings.Horizon> horizons = new HashMap<>();
        for (Activity.Entity entity : busy) {
            Set<String> done = new HashSet<>();
            for (ServedView view : definition.views().values()) {
                for (TypedFeature typed :
                        view.groupingId() == entity.groupingId() ? view.features() : List.<TypedFeature>of()) {
                    if (view.hasRollups(typed) && done.add(typed.rollupName())) {
                        extend(
                                view,
                                typed,
                                entity.text(),
                                horizons.computeIfAbsent(view.table().id(), groupings::horizon));
                    }
                }
            }
        }
        return !busy.isEmpty();
    }

    private void extend(ServedView view, TypedFeature typed, String entity, Groupings.Horizon horizon) {
        String merge = statement(MERGE, view, typed);
        try {
            store.batch(batch -> {
                Row rollup = lock(batch, view, typed, entity);
                if (rollup.getLong(1) < horizon.batchId() && rollup.getLong(2) != UNUSABLE) {
                    batch.rows(
                            merge, rollup.getLong(0), entity, rollup.getLong(1), horizon.batchId(), horizon.number());
                    batch.rows(CARRY, rollup.getLong(0));
                }
                return true;
            });
        } catch (Failures.Rejected e) {
            if (!e.isAboutData()) {
                throw e;
            }
            store.batch(batch -> batch.rows(
                    "UPDATE rollup SET latest_us = $2, through_id = $2 WHERE id = $1",
                    lock(batch, view, typed, entity).getLong(0),
                    UNUSABLE));
        }
    }

    private static Row lock(Batch batch, ServedView view, TypedFeature typed, String entity) {
        return batch.row("""
                INSERT INTO rollup (grouping_id, entity, feature) VALUES ($1, $2, $3)
                ON CONFLICT (grouping_id, entity, feature) DO UPDATE SET latest_us = rollup.latest_us RETURNING id, through_id, latest_us""", view.groupingId(), entity, typed.rollupName());
    }

    private static String statement(String form, ServedView view, TypedFeature typed) {
        return view.statement(
                form,
                List.of(typed),
                () -> form.formatted(
                        new FeatureSql(view, typed).spans("d.entity = $2 AND d.batch_id > $3 AND d.batch_id <= $4"),
                        UNUSABLE,
                        INSTANTS_PER_CHUNK,
                        UNKNOWN_ROW));
    }

    /** Checks each rollup of a feature against its deltas, at every instant. Returns the entities whose rollup was wrong. */
    public List<String> audit(ServedView view, TypedFeature typed, boolean rebuild) {
        List<String> wrong = new ArrayList<>();
        for (Row each : store.rows(
                "SELECT entity FROM rollup WHERE grouping_id = $1 AND feature = $2 AND latest_us < $3",
                view.groupingId(),
                typed.rollupName(),
                UNUSABLE)) {
            String entity = each.getString(0);
            boolean agrees = store.batch(batch -> {
                Row rollup = lock(batch, view, typed, entity);
                if (rollup.getLong(2) == UNUSABLE
                        || batch.row(statement(AGREES, view, typed), rollup.getLong(0), entity, 0L, rollup.getLong(1))
                                .getBoolean(0)) {
                    return true;
                }
                batch.rows("DELETE FROM rollup WHERE id = $1 AND $2", rollup.getLong(0), rebuild);
                return false;
            });
            if (!agrees) {
                wrong.add(entity);
                if (rebuild) {
                    extend(view, typed, entity, groupings.horizon(view.table().id()));
                }
            }
        }
        return wrong;
    }
}
