package dev.stichtag.reconcile;

import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.value.ColumnType;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One query that aggregates the rows of each entity into the values of features, and into what else is to be known of them. */
final class Aggregation {

    private static final String ENTITY = "\"$entity\"";

    private final List<String> inner = new ArrayList<>(List.of(ENTITY));
    private final List<String> outer = new ArrayList<>(List.of(ENTITY));
    private final Set<String> conditions = new LinkedHashSet<>();
    private @Nullable String group;

    /** Is equal for the features that one aggregation can take. */
    static String groupsOf(TypedFeature typed) {
        return Objects.requireNonNullElse(typed.meaning().groupKey(), "");
    }

    /** @param function an aggregate that gives the same when it is applied to its own results */
    void summary(String function, String argument, String name) {
        inner.add(function + "(" + argument + ") AS " + name);
        outer.add(function + "(" + name + ") AS " + name);
    }

    /** A JSON array of a column's values other than null, or null. With groups, it may repeat some. */
    void distinct(String column, String name) {
        String values = "array_agg(DISTINCT %1$s) FILTER (WHERE %1$s IS NOT NULL)".formatted(column);
        inner.add("to_jsonb(" + values + ") AS " + name);
        outer.add("jsonb_path_query_array(jsonb_agg(%1$s) FILTER (WHERE %1$s IS NOT NULL), '$[*][*]') AS %1$s"
                .formatted(name));
    }

    /** A feature's value, as text, of the rows that meet a condition. */
    void value(TypedFeature typed, String condition, long asOfMicros, String name) {
        FeatureSql sql = new FeatureSql(typed);
        inner.add(sql.aggregate(condition, asOfMicros) + " AS " + name);
        ColumnType type = typed.group();
        if (type != null) {
            group = groupsOf(typed);
            conditions.add(condition);
            // Of the spellings that one group has, the least names it.
            inner.add("min((%s) COLLATE \"C\") FILTER (WHERE %s) AS %s_group"
                    .formatted(SqlTypes.toText(sql.group(), type), condition, name));
            outer.add("(jsonb_object_agg(%1$s_group, %1$s) FILTER (WHERE %1$s_group IS NOT NULL))::text AS %1$s"
                    .formatted(name));
        }
    }

    String over(String rows) {
        if (group == null) {
            return "(SELECT %s FROM %s x GROUP BY %s)".formatted(String.join(",\n", inner), rows, ENTITY);
        }
        return "(SELECT %s FROM (SELECT CASE WHEN %s THEN %s END AS \"$group\", %s FROM %s x GROUP BY 1, %6$s) g GROUP BY %6$s)"
                .formatted(
                        String.join(",\n", outer),
                        String.join(" OR ", conditions),
                        group,
                        String.join(",\n", inner),
                        rows,
                        ENTITY);
    }
}
