package dev.stichtag.feature;

import dev.stichtag.history.Doubts;
import dev.stichtag.history.Grouping;
import dev.stichtag.project.Feature;
import dev.stichtag.project.Quoting;
import dev.stichtag.store.Known;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The statement that answers {@link Question}s about some features of a view from the entities' deltas. */
final class ReadSql {
    /** An entity with more deltas than this gets rollups. */
    private static final int FEW_DELTAS = 256;

    /** The columns of the result. The values follow, in the order of the features. */
    static final int DOUBTED = 0;

    static final int ROLLED = 1;
    static final int BUSY = 2;
    static final int UNKNOWN = 3;
    static final int SEEN = 4;
    static final int REPAIRED = 5;
    static final int FIRST_VALUE = 6;

    enum Mode {
        /** Leaves out the features that an entity's rollups can answer. */
        UNLESS_ROLLED,
        FROM_DELTAS,
        /** Reads the tumbling window that starts at the question's edge, whatever the feature's read and late policy. */
        ONE_WINDOW
    }

    private final ServedView view;
    private final List<TypedFeature> features;
    private final Mode mode;

    ReadSql(ServedView view, List<TypedFeature> features, Mode mode) {
        this.view = view;
        this.features = features;
        this.mode = mode;
    }

    /** Features that read the same deltas share one pass over them. */
    private Collection<List<TypedFeature>> passes() {
        return features.stream()
                .collect(Collectors.groupingBy(
                        typed ->
                                isFrozen(typed) ? typed.name() : typed.feature().over(),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values();
    }

    /** The features whose pass rollups make needless. */
    List<TypedFeature> rollable() {
        return passes().stream().filter(this::isRollable).flatMap(List::stream).toList();
    }

    private boolean isRollable(List<TypedFeature> pass) {
        return mode == Mode.UNLESS_ROLLED
                && pass.stream().allMatch(typed -> typed.feature().aggregate().isAdditive());
    }

    String statement() {
        List<String> joins = new ArrayList<>();
        List<String> unknown = new ArrayList<>();
        List<String> seen = new ArrayList<>();
        for (List<TypedFeature> pass : passes()) {
            String name = "p" + joins.size();
            String values = pass.stream()
                    .map(typed ->
                            new FeatureSql(view, typed).aggregate(counts(typed)) + " AS v" + features.indexOf(typed))
                    .collect(Collectors.joining(",\n"));
            joins.add(
                    "CROSS JOIN LATERAL (SELECT bool_or(\"$unknown\") AS unknown, count(*) > 0 AS seen, %s FROM %s x) %s"
                            .formatted(values, rows(pass), name));
            unknown.add(name + ".unknown");
            seen.add(name + ".seen");
        }
        String repaired = """
                EXISTS (SELECT FROM repair_mark m WHERE m.grouping_id = %d AND m.entity = q."$who" AND m.at_us <= q."$visible" AND %s OFFSET 0)""".formatted(view.groupingId(), Known.by("m.batch_id", "q.\"$known\"", Question.FLOOR));
        String busy = rollable().isEmpty()
                ? "false"
                : "NOT w.\"$rolled\" AND EXISTS (SELECT FROM %s d WHERE d.entity = q.\"$who\" OFFSET %d)"
                        .formatted(Grouping.deltas(view.groupingId()), FEW_DELTAS);
        return "SELECT %s <= q.\"$visible\", w.\"$rolled\", %s, %s, %s, %s, %s\nFROM %s\n%s\nORDER BY q.\"$n\""
                .formatted(
                        Doubts.since(Integer.toString(view.groupingId()), "q.\"$who\"", "q.\"$known\"", Question.FLOOR),
                        busy,
                        String.join(" OR ", unknown),
                        String.join(" OR ", seen),
                        repaired,
                        IntStream.range(0, features.size())
                                .mapToObj(i -> "v" + i)
                                .collect(Collectors.joining(", ")),
                        questions(),
                        String.join("\n", joins));
    }

    /** The questions {@code q}, each with its windows {@code w}, which are computed once and not for every row. */
    String questions() {
        List<String> names = rollable().stream()
                .map(TypedFeature::rollupName)
                .distinct()
                .map(Quoting::literal)
                .toList();
        List<String> columns = new ArrayList<>(List.of(
                (names.isEmpty() ? "false" : """
                (SELECT count(*) FROM rollup r WHERE r.grouping_id = %d AND r.entity = q."$who" AND r.feature IN (%s)) = %d""".formatted(view.groupingId(), String.join(", ", names), names.size()))
                        + " AS \"$rolled\""));
        for (TypedFeature typed : features) {
            FeatureSql sql = new FeatureSql(view, typed);
            FeatureSql.Bounds window = mode == Mode.ONE_WINDOW
                    ? new FeatureSql.Bounds("instant(q.\"$edge\")", sql.windowStart("instant(q.\"$edge\")", 1))
                    : sql.window("q.\"$edge\"");
            if (window != null) {
                columns.add(window.from() + " AS " + column("from", typed) + ", " + window.until() + " AS "
                        + column("until", typed));
                if (isFrozen(typed)) {
                    columns.add("least(q.\"$known\", " + sql.closedBy(sql.closesAt(window.until())) + ") AS "
                            + column("known", typed));
                }
            }
        }
        return Question.TABLE + "\nCROSS JOIN LATERAL (SELECT " + String.join(", ", columns) + " OFFSET 0) w";
    }

    String counts(TypedFeature typed) {
        return new FeatureSql(view, typed)
                .counts(
                        typed.feature().window() == null
                                ? null
                                : new FeatureSql.Bounds("w." + column("from", typed), "w." + column("until", typed)));
    }

    /** The rows or changes that the features of one pass see. */
    String rows(List<TypedFeature> pass) {
        TypedFeature first = pass.get(0);
        String visible = "q.\"$visible\"";
        String known = Known.by("d.batch_id", "q.\"$known\"", Question.FLOOR);
        if (isFrozen(first)) {
            visible = "least(" + visible + ", " + new FeatureSql(view, first).closesAt("w." + column("until", first))
                    + ")";
            known = Known.by("d.batch_id", "w." + column("known", first), "0");
        }
        String condition = "d.entity = q.\"$who\" AND " + known;
        String firstBatch = "q.\"$first\"";
        if (view.view().isKeyed() && first.feature().over() == Feature.Over.ROWS && mode != Mode.ONE_WINDOW) {
            // One row's earlier versions cancel, however many there are.
            firstBatch =
                    "coalesce((SELECT d.batch_id FROM %s d WHERE %s AND d.appended AND d.at_us <= %s ORDER BY d.batch_id DESC LIMIT 1), 0)"
                            .formatted(Grouping.deltas(view.groupingId()), condition, visible);
        }
        return new DeltaSql(view, pass)
                .settled(
                        (isRollable(pass) ? "NOT w.\"$rolled\" AND " : "") + condition + " AND d.batch_id >= "
                                + firstBatch,
                        visible);
    }

    private boolean isFrozen(TypedFeature typed) {
        return mode != Mode.ONE_WINDOW && new FeatureSql(view, typed).isFrozen();
    }

    private String column(String what, TypedFeature typed) {
        return "\"$" + what + features.indexOf(typed) + "\"";
    }
}
