package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Fields;
import dev.stichtag.feature.Evaluator;
import dev.stichtag.feature.FeatureSql;
import dev.stichtag.feature.Question;
import dev.stichtag.feature.Reading;
import dev.stichtag.feature.ServedView;
import dev.stichtag.feature.SqlTypes;
import dev.stichtag.feature.TypedFeature;
import dev.stichtag.project.Aggregate;
import dev.stichtag.project.Feature;
import dev.stichtag.project.Quoting;
import dev.stichtag.project.Tolerance;
import dev.stichtag.project.Window;
import dev.stichtag.store.Failures;
import dev.stichtag.store.Store;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes one view's features by a plain GROUP BY, over the source's rows and over those of our history, and compares
 * both with what is served. The first finds what the stream has lost, and the second what was derived wrongly.
 */
final class FeatureComparison {
    private static final long PAGE = 500;
    private static final int ROWS_NAMED = 100;

    private final Store store;
    private final Evaluator evaluator;
    private final Stage stage;
    private final ServedView view;
    private final Report report;
    private final List<TypedFeature> features = new ArrayList<>();
    private boolean deltasWrong;

    FeatureComparison(Store store, Evaluator evaluator, Stage stage, ServedView view, Report report) {
        this.store = store;
        this.evaluator = evaluator;
        this.stage = stage;
        this.view = view;
        this.report = report;
        for (TypedFeature typed : view.features()) {
            String obstacle = obstacle(typed.feature());
            if (obstacle == null) {
                features.add(typed);
            } else {
                report.notChecked(view.name() + ":" + typed.name(), obstacle);
            }
        }
    }

    private static @Nullable String obstacle(Feature feature) {
        Window.Tumbling tumbling = feature.tumbling();
        if (feature.over() == Feature.Over.CHANGES) {
            return "It is over changes, and a snapshot has none";
        }
        if (feature.deletes() == Feature.Deletes.SUPERSEDE) {
            return "It counts superseded rows, and a snapshot has none";
        }
        if (tumbling != null && tumbling.read() == Window.Read.CLOSED && tumbling.late() == Window.Late.FREEZE) {
            return "It is frozen, and may differ from the source on purpose";
        }
        boolean ordered = feature.aggregate() == Aggregate.FIRST || feature.aggregate() == Aggregate.LAST;
        return ordered && feature.time() == null ? "It orders rows by commit time, and a snapshot has none" : null;
    }

    /** Returns whether the view's deltas disagree with history. */
    boolean compare(long asOfMicros, long known, Consumer<List<Runs.Difference>> log) {
        compare(features, asOfMicros, known, log);
        return deltasWrong;
    }

    /** An expression that fails for some row takes only its own feature out of the run. */
    private void compare(List<TypedFeature> chosen, long asOfMicros, long known, Consumer<List<Runs.Difference>> log) {
        if (chosen.isEmpty()) {
            return;
        }
        try {
            compute(chosen, asOfMicros);
        } catch (Failures.Rejected e) {
            if (!e.isAboutData()) {
                throw e;
            } else if (chosen.size() == 1) {
                report.notChecked(view.name() + ":" + chosen.get(0).name(), "Its expression fails for some row");
            } else {
                chosen.forEach(typed -> compare(List.of(typed), asOfMicros, known, log));
            }
            return;
        }
        String page = "SELECT entity, batch, history FROM " + stage.name() + "_values WHERE n > $1 AND n <= $1 + "
                + PAGE + " ORDER BY n";
        long done = 0;
        for (List<Row> rows = store.rows(page, done); !rows.isEmpty(); rows = store.rows(page, done)) {
            log.accept(compare(
                    chosen,
                    rows,
                    rows.stream()
                            .map(row -> Question.at(row.getString(0), asOfMicros, known))
                            .toList()));
            done += rows.size();
            report.advance(rows.size());
            report.add(view.table(), Report.Count.VALUES_COMPARED, (long) rows.size() * chosen.size());
        }
    }

    private void compute(List<TypedFeature> chosen, long asOfMicros) {
        String columns = view.view().columns().stream()
                .map(name -> ", "
                        + SqlTypes.fromText(
                                "image ->> " + Quoting.literal(name),
                                requireNonNull(view.table().contract().column(name))
                                        .type())
                        + " AS " + Quoting.identifier(name))
                .collect(Collectors.joining());
        Function<String, String> values = side -> chosen.stream()
                .map(typed -> new FeatureSql(view, typed).overPlainRows(side, asOfMicros))
                .collect(Collectors.joining(", ", "ARRAY[", "]"));
        stage.execute("""
                SET LOCAL enable_seqscan = on;
                DROP TABLE IF EXISTS %1$s_values;
                CREATE UNLOGGED TABLE %1$s_values AS
                SELECT row_number() OVER () AS n, "$entity" AS entity, %2$s AS batch, CASE WHEN bool_or("$batch" <> "$history") THEN %3$s END AS history
                FROM (SELECT image ->> %4$s AS "$entity", key AS "$key", false AS "$superseded", in_batch AS "$batch", in_history AS "$history" %5$s
                      FROM (SELECT key, image, true AS in_batch, true AS in_history FROM %1$s s WHERE NOT EXISTS (SELECT FROM %1$s_odd o WHERE o.key = s.key)
                            UNION ALL SELECT key, batch, true, false FROM %1$s_odd
                            UNION ALL SELECT key, stream, false, true FROM %1$s_odd) r) x
                WHERE "$entity" IS NOT NULL GROUP BY "$entity";
                ALTER TABLE %1$s_values ADD PRIMARY KEY (n)""".formatted(
                        stage.name(),
                        values.apply("\"$batch\""),
                        values.apply("\"$history\""),
                        Quoting.literal(stage.entityMember(view)),
                        columns));
    }

    private List<Runs.Difference> compare(List<TypedFeature> chosen, List<Row> rows, List<Question> questions) {
        List<Reading> served =
                evaluator.evaluate(view, chosen, questions).await().indefinitely();
        List<Runs.Difference> differences = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            String[] batches = rows.get(i).getArrayOfStrings(1);
            String[] histories = Objects.requireNonNullElse(rows.get(i).getArrayOfStrings(2), batches);
            for (int f = 0; f < chosen.size(); f++) {
                TypedFeature typed = chosen.get(f);
                String stream = served.get(i).values().get(f);
                String batch = TypedFeature.canonical(typed.result(), batches[f]);
                String history = TypedFeature.canonical(typed.result(), histories[f]);
                if (!Objects.equals(stream, history)) {
                    deltasWrong |= !Objects.equals(history, evaluator.withoutRollups(view, typed, questions.get(i)));
                }
                if (!Objects.equals(stream, batch) || !Objects.equals(history, batch)) {
                    differences.add(difference(typed, questions.get(i).entity(), stream, batch, history));
                }
            }
        }
        report.add(view.table(), Report.Count.FEATURE_DIFFERENCES, differences.size());
        return differences;
    }

    /** Also notes on the entity's rows whether they may stay as they are. */
    private Runs.Difference difference(
            TypedFeature typed,
            String entity,
            @Nullable String stream,
            @Nullable String batch,
            @Nullable String history) {
        Tolerance tolerance = typed.feature().tolerance();
        boolean rowsToBlame = !Objects.equals(history, batch);
        boolean tolerated =
                rowsToBlame && tolerance != null && typed.result().isNumber() && tolerance.covers(history, batch);
        List<Row> rows = !rowsToBlame
                ? List.of()
                : store.batch(transaction -> transaction.rows(
                        """
                WITH marked AS (
                    UPDATE %s_odd SET tolerated = tolerated OR $3, exceeded = exceeded OR NOT $3
                    WHERE entities @> ARRAY[$1 || ' ' || md5($2::text)] RETURNING key, batch, stream)
                SELECT key FROM marked WHERE (SELECT jsonb_object_agg(e.key, e.value) FROM jsonb_each(batch) e WHERE e.key = ANY($4))
                    IS DISTINCT FROM (SELECT jsonb_object_agg(e.key, e.value) FROM jsonb_each(stream) e WHERE e.key = ANY($4))
                ORDER BY key LIMIT %d""".formatted(stage.name(), ROWS_NAMED),
                        stage.entityMember(view),
                        entity,
                        tolerated,
                        Stream.concat(Stream.of(stage.entityMember(view)), typed.feature().columns().stream())
                                .toArray(String[]::new)));
        return new Runs.Difference(
                view.table(),
                null,
                Fields.of("kind", "feature")
                        .and("view", view.name())
                        .and("entity", entity)
                        .and("feature", typed.name())
                        .and("stream_value", typed.toJson(stream))
                        .and("batch_value", typed.toJson(batch))
                        .and("fault", rowsToBlame ? "rows" : "derived")
                        .and("rows", rows.stream().map(row -> row.getString(0)).toList())
                        .and("tolerated", tolerated));
    }
}
