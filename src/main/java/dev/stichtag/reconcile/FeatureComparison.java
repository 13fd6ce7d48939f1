package dev.stichtag.reconcile;

import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.Tolerance;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import io.vertx.sqlclient.Row;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes one view's features by a plain GROUP BY, over the source's rows and over those of our history, and compares
 * both with what is served. The first finds what the stream has lost, and the second what was derived wrongly.
 */
final class FeatureComparison {
    private static final Tolerance ROUNDING = new Tolerance(new BigDecimal("1e-9"), new BigDecimal("1e-12"));
    private static final long PAGE = 500;
    private static final int ROWS_NAMED = 100;

    /** Each takes up to four columns of a query, of which PostgreSQL allows 1,664. */
    private static final int FEATURES_AT_ONCE = 300;

    private final StoreWriter store;
    private final Evaluator evaluator;
    private final StagingTable stage;
    private final ServedView view;
    private final RunReport report;
    private final List<TypedFeature> features = new ArrayList<>();
    private boolean deltasWrong;

    FeatureComparison(StoreWriter store, Evaluator evaluator, StagingTable stage, ServedView view, RunReport report) {
        this.store = store;
        this.evaluator = evaluator.uncached();
        this.stage = stage;
        this.view = view;
        this.report = report;
        for (TypedFeature typed : view.featuresAndOutcomes(List.of())) {
            String obstacle = obstacle(typed.feature());
            if (obstacle == null) {
                features.add(typed);
            } else {
                report.notChecked(view.name() + ":" + typed.name(), obstacle);
            }
        }
    }

    private @Nullable String obstacle(Feature feature) {
        if (feature.isOutcome() || feature.isOverTimeline()) {
            return feature.isOutcome()
                    ? "It is an outcome, and a snapshot has no future"
                    : "It is over a timeline, and a snapshot has no past";
        }
        if (feature.isDerived()) {
            return "It is derived from other features when it is read";
        }
        for (Lookup lookup : view.joins().lookups(List.of(feature))) {
            if (lookup.at() != null) {
                return "It looks up " + lookup.name() + " as of a row's own time, and a snapshot has no past";
            }
            if (!stage.isBeside(view.table(lookup))) {
                return "It looks up " + lookup.table().name() + ", which this snapshot does not hold";
            }
        }

        if (feature.over() == Feature.Over.CHANGES) {
            return "It is over changes, and a snapshot has none";
        }
        if (feature.deletes() == Feature.Deletes.SUPERSEDE) {
            return "It counts superseded rows, and a snapshot has none";
        }
        if (feature.isFrozen()) {
            return "It is frozen, and may differ from the source on purpose";
        }
        boolean ordered = feature.aggregate().ordersByTime();
        return ordered && feature.time() == null ? "It orders rows by commit time, and a snapshot has none" : null;
    }

    /** Returns whether the view's deltas disagree with history. */
    boolean compare(long asOfMicros, long known, Consumer<List<Runs.Difference>> log) {
        features.stream()
                .collect(Collectors.groupingBy(
                        typed -> List.of(
                                Aggregation.groupsOf(typed), view.joins().isUsedBy(typed.feature())),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .forEach(alike -> compare(alike, asOfMicros, known, log));
        return deltasWrong;
    }

    /** An expression that fails for some row takes only its own feature out of the run. */
    private void compare(List<TypedFeature> chosen, long asOfMicros, long known, Consumer<List<Runs.Difference>> log) {
        if (chosen.size() > FEATURES_AT_ONCE) {
            compare(chosen.subList(0, FEATURES_AT_ONCE), asOfMicros, known, log);
            compare(chosen.subList(FEATURES_AT_ONCE, chosen.size()), asOfMicros, known, log);
            return;
        }
        try {
            compute(chosen, asOfMicros);
        } catch (StoreFailures.Rejected e) {
            if (!e.isAboutData()) {
                throw e;
            } else if (chosen.size() == 1) {
                report.notChecked(view.name() + ":" + chosen.get(0).name(), "Its expression fails for some row");
            } else {
                chosen.forEach(typed -> compare(List.of(typed), asOfMicros, known, log));
            }
            return;
        }
        String page = "SELECT entity, batch, history, odd FROM " + stage.name() + "_values WHERE n > $1 AND n <= $1 + "
                + PAGE + " ORDER BY n";
        try (PageWorker worker = new PageWorker()) {
            for (long done = 0; ; done += PAGE) {
                List<Row> rows = store.rows(page, done);
                if (rows.isEmpty()) {
                    return;
                }
                worker.start(
                        () -> evaluator.results(
                                view,
                                chosen,
                                rows.stream()
                                        .map(row -> FeatureQuery.at(row.getString(0), asOfMicros, known))
                                        .toList()),
                        served -> {
                            log.accept(compare(chosen, rows, served));
                            report.advance(rows.size());
                            report.add(
                                    view.table(), RunReport.Count.VALUES_COMPARED, (long) rows.size() * chosen.size());
                        });
            }
        }
    }

    private void compute(List<TypedFeature> chosen, long asOfMicros) {
        StagedRows rows = new StagedRows(stage, view, chosen);
        Aggregation aggregation = new Aggregation();
        boolean agree = rows.tables().stream()
                .allMatch(table -> !store.anyRow("SELECT FROM " + stage.nameOf(table) + "_odd LIMIT 1"));
        for (int i = 0; i < chosen.size(); i++) {
            String counts = new FeatureSql(chosen.get(i)).countsAt(asOfMicros);
            aggregation.value(chosen.get(i), "(\"$batch\" AND " + counts + ")", asOfMicros, "b" + i);
            if (!agree) {
                aggregation.value(chosen.get(i), "(\"$history\" AND " + counts + ")", asOfMicros, "h" + i);
            }
        }
        int joined = rows.tables().size() > 1 ? rows.tables().size() : 0;
        IntStream.range(0, joined).forEach(i -> aggregation.distinct("\"$odd" + i + "\"", "odd" + i));
        aggregation.summary("bool_or", "\"$batch\" <> \"$history\"", "differs");
        // The statement that reads it is prepared once, so its collations must not depend on the features.
        stage.execute("""
                SET LOCAL enable_seqscan = on;
                DROP TABLE IF EXISTS %1$s_values;
                CREATE UNLOGGED TABLE %1$s_values AS
                SELECT row_number() OVER () AS n, "$entity" COLLATE "C" AS entity, %2$s COLLATE "C" AS batch,
                       CASE WHEN differs THEN %3$s END COLLATE "C" AS history, %4$s COLLATE "C" AS odd FROM %5$s v;
                ALTER TABLE %1$s_values ADD PRIMARY KEY (n)""".formatted(
                        stage.name(),
                        array("b", chosen.size()),
                        agree ? "NULL::text[]" : array("h", chosen.size()),
                        array("odd", joined),
                        aggregation.over(rows.rows())));
    }

    private static String array(String prefix, int size) {
        return IntStream.range(0, size)
                .mapToObj(i -> prefix + i)
                .collect(Collectors.joining(", ", "ARRAY[", "]::text[]"));
    }

    private List<Runs.Difference> compare(List<TypedFeature> chosen, List<Row> rows, List<FeatureResult> served) {
        List<Runs.Difference> differences = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            String[] batches = rows.get(i).getArrayOfStrings(1);
            String[] histories = Objects.requireNonNullElse(rows.get(i).getArrayOfStrings(2), batches);
            for (int f = 0; f < chosen.size(); f++) {
                TypedFeature typed = chosen.get(f);
                String stream = served.get(i).orThrow().values().get(f);
                String history = rounded(typed, typed.canonical(histories[f]), stream);
                String batch = Objects.equals(batches[f], histories[f]) ? history : typed.canonical(batches[f]);
                deltasWrong |= !Objects.equals(stream, history);
                if (!Objects.equals(stream, batch) || !Objects.equals(history, batch)) {
                    differences.add(difference(chosen, typed, rows.get(i), stream, batch, history));
                }
            }
        }
        report.add(view.table(), RunReport.Count.FEATURE_DIFFERENCES, differences.size());
        return differences;
    }

    /** The engine and SQL take powers of two in different ways, so a value that decays is as served if it is within rounding of that. */
    private static @Nullable String rounded(TypedFeature typed, @Nullable String computed, @Nullable String served) {
        if (typed.feature().options().halfLife() == null || computed == null || served == null) {
            return computed;
        }
        Function<String, Map<String, String>> numbers = text -> typed.group() == null
                ? Map.of("", text)
                : Json.parseObject(text).entrySet().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, each -> String.valueOf(each.getValue())));
        Map<String, String> ours = numbers.apply(served);
        Map<String, String> theirs = numbers.apply(computed);
        return ours.keySet().equals(theirs.keySet())
                        && ours.entrySet().stream()
                                .allMatch(each -> each.getValue().equals(theirs.get(each.getKey()))
                                        || ROUNDING.covers(each.getValue(), theirs.get(each.getKey())))
                ? served
                : computed;
    }

    /** Also notes on the entity's rows whether they may stay as they are. */
    private Runs.Difference difference(
            List<TypedFeature> chosen,
            TypedFeature typed,
            Row values,
            @Nullable String stream,
            @Nullable String batch,
            @Nullable String history) {
        String entity = values.getString(0);
        Tolerance tolerance = typed.feature().tolerance();
        boolean rowsToBlame = !Objects.equals(history, batch);
        boolean tolerated =
                rowsToBlame && tolerance != null && typed.result().isNumber() && tolerance.covers(history, batch);
        List<String> rows = !rowsToBlame
                ? List.of()
                : view.joins().isUsedBy(typed.feature())
                        ? markJoined(
                                new StagedRows(stage, view, chosen).tables(), values.getArrayOfStrings(3), tolerated)
                        : mark(typed, entity, tolerated);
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
                        .and("rows", rows)
                        .and("tolerated", tolerated));
    }

    /** Returns the keys of the entity's rows that differ in what the feature reads. */
    private List<String> mark(TypedFeature typed, String entity, boolean tolerated) {
        return store.batch(transaction -> transaction.strings(
                """
                WITH marked AS (
                    UPDATE %s_odd SET tolerated = tolerated OR $3, exceeded = exceeded OR NOT $3
                    WHERE entities && ARRAY(SELECT member || ' ' || md5($2::text) FROM unnest($1::integer[]) member) RETURNING key, batch, stream)
                SELECT key FROM marked WHERE EXISTS (SELECT FROM unnest($4::integer[]) place WHERE batch[place] IS DISTINCT FROM stream[place])
                ORDER BY key LIMIT %d""".formatted(stage.name(), ROWS_NAMED),
                stage.images().entityPlaces(view).toArray(Integer[]::new),
                entity,
                tolerated,
                Stream.concat(
                                stage.images().entityPlaces(view).stream(),
                                typed.feature().columns().stream()
                                        .map(name -> StagedImages.placeOf(view.table(), name)))
                        .toArray(Integer[]::new)));
    }

    /**
     * Returns the entity's rows that differ. A looked-up one has its table before its key. It may serve many entities,
     * so no tolerance spares it.
     *
     * @param odd for each table, a JSON array of keys or null
     */
    private List<String> markJoined(List<StoredTable> tables, String[] odd, boolean tolerated) {
        List<String> named = new ArrayList<>();
        for (int i = 0; i < tables.size(); i++) {
            String statement = """
                    UPDATE %s_odd SET tolerated = tolerated OR $2, exceeded = exceeded OR NOT $2
                    WHERE key = ANY(ARRAY(SELECT jsonb_array_elements_text($1::text::jsonb))) AND difference IS NOT NULL RETURNING key""".formatted(stage.nameOf(tables.get(i)));
            String keys = odd[i];
            boolean own = i == 0;
            String prefix = own ? "" : tables.get(i).name() + " ";
            store.batch(transaction -> transaction.rows(statement, keys, tolerated && own)).stream()
                    .map(row -> prefix + row.getString(0))
                    .sorted()
                    .forEach(named::add);
        }
        return named.stream().distinct().limit(ROWS_NAMED).toList();
    }
}
