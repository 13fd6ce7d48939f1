package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.expression.ComparisonSql;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.SqlQuoting;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * SQL for a view's rows in a snapshot, joined to what they look up by plain joins on typed columns. Each row says
 * whether it counts for the {@code "$batch"} and for the {@code "$history"}, and which of its keys are {@code "$odd"}.
 */
final class StagedRows {

    /** The rows on which source and stream agree, and then each side's version of the others. */
    private static final String SIDES = """
            (SELECT key, image, true AS in_batch, true AS in_history, false AS odd FROM %1$s s WHERE NOT EXISTS (SELECT FROM %1$s_odd o WHERE o.key = s.key)
             UNION ALL SELECT key, batch, true, false, true FROM %1$s_odd
             UNION ALL SELECT key, stream, false, true, true FROM %1$s_odd)""";

    private final StagingTable stage;
    private final ServedView view;
    private final List<Feature> features;
    private final List<Lookup> lookups;

    StagedRows(StagingTable stage, ServedView view, List<TypedFeature> features) {
        this.stage = stage;
        this.view = view;
        this.features = features.stream().map(TypedFeature::feature).toList();
        lookups = view.joins().lookups(this.features);
    }

    /** The view's own table, and then that of each lookup. {@code "$odd<i>"} is a key of the one at place i. */
    List<StoredTable> tables() {
        return Stream.concat(Stream.of(view.table()), lookups.stream().map(view::table))
                .toList();
    }

    String rows() {
        List<Integer> members = stage.images().entityPlaces(view);
        List<String> roles = view.joins().roles().exist() ? view.joins().roles().names() : List.of("");
        String own = "(SELECT * FROM %s s, (VALUES %s) v (member, role))"
                .formatted(
                        SIDES.formatted(stage.name()),
                        IntStream.range(0, members.size())
                                .mapToObj(i -> "(%s, %s)".formatted(members.get(i), SqlQuoting.literal(roles.get(i))))
                                .collect(Collectors.joining(", ")));
        String rows = lookups.isEmpty()
                ? "SELECT %s, r.in_batch AS \"$batch\", r.in_history AS \"$history\" FROM %s r"
                        .formatted(columns(), own)
                : joined(own, "batch") + " UNION ALL " + joined(own, "history");
        return "(SELECT * FROM (" + rows + ") x WHERE \"$entity\" IS NOT NULL)";
    }

    private String joined(String own, String side) {
        StringBuilder joins = new StringBuilder();
        for (Lookup lookup : lookups) {
            List<String> equal = new ArrayList<>();
            for (Column target : lookup.targets()) {
                Lookup.Part part = lookup.key().get(equal.size());
                ColumnReference column = part.column();
                ComparisonKey key = part.comparison().key();
                equal.add(ComparisonSql.key(typed(new ColumnReference(lookup, target)), key) + " = "
                        + ComparisonSql.key(
                                column == null
                                        ? SqlTypes.fromText(
                                                SqlQuoting.literal(requireNonNull(part.constant())), target.type())
                                        : typed(column),
                                key));
            }
            String rows = SIDES.formatted(stage.nameOf(view.table(lookup)));
            Lookup.Latest latest = lookup.latest();
            if (latest != null) {
                rows = withSuccessors(rows, lookup, latest, side);
                equal.add("%2$s.since <= %1$s AND (%1$s < %2$s.until OR %2$s.until IS NULL)"
                        .formatted(place(latest.bound(), latest), alias(lookup)));
            }
            joins.append(" LEFT JOIN %1$s %2$s ON %2$s.in_%3$s AND %4$s"
                    .formatted(rows, alias(lookup), side, String.join(" AND ", equal)));
        }
        return "SELECT %s, %s AS \"$batch\", %s AS \"$history\" FROM %s r%s WHERE r.in_%s AND r.image IS NOT NULL"
                .formatted(columns(), side.equals("batch"), !side.equals("batch"), own, joins, side);
    }

    /** Each row holds from its own last part of the key until that of the next. */
    private String withSuccessors(String rows, Lookup lookup, Lookup.Latest latest, String side) {
        String since = place(new ColumnReference(lookup, latest.target()), latest);
        String alike = IntStream.range(0, lookup.key().size())
                .mapToObj(i -> ", "
                        + ComparisonSql.key(
                                typed(new ColumnReference(
                                        lookup, lookup.targets().get(i))),
                                lookup.comparisonKeys().get(i)))
                .collect(Collectors.joining());
        return "(SELECT *, %1$s AS since, lead(%1$s) OVER (PARTITION BY in_%5$s%2$s ORDER BY %1$s) AS until FROM %3$s %4$s WHERE in_%5$s AND image IS NOT NULL)"
                .formatted(since, alike, rows, alias(lookup), side);
    }

    private String place(ColumnReference column, Lookup.Latest latest) {
        return column.type().isMoment() ? SqlTypes.instant(typed(column), column.type(), latest.zone()) : typed(column);
    }

    private String columns() {
        String entity = view.joins().namesEntity()
                ? KeySql.join(view.joins().entity().stream()
                        .map(column -> KeySql.part(
                                text(column),
                                column.column(),
                                column.column().comparison().key()))
                        .toList())
                : "r.image[r.member]";
        Set<String> columns = new LinkedHashSet<>(List.of(
                entity + " AS \"$entity\", r.key AS \"$key\", false AS \"$superseded\", r.role AS \"$role\"",
                "CASE WHEN r.odd THEN r.key END AS \"$odd0\""));
        for (int i = 0; i < lookups.size(); i++) {
            columns.add("CASE WHEN %1$s.odd THEN %1$s.key END AS \"$odd%2$d\"".formatted(alias(lookups.get(i)), i + 1));
        }
        for (Feature feature : features) {
            Stream.concat(
                            feature.columns().stream()
                                    .map(name -> new ColumnReference(
                                            null,
                                            requireNonNull(
                                                    view.table().contract().column(name)))),
                            feature.lookedUp().stream())
                    .forEach(column -> columns.add(typed(column) + " AS " + column.sqlName()));
        }
        return String.join(", ", columns);
    }

    private String typed(ColumnReference column) {
        return SqlTypes.fromText(text(column), column.type());
    }

    private String text(ColumnReference column) {
        Lookup lookup = column.lookup();
        return "%s.image[%d]"
                .formatted(
                        alias(lookup),
                        StagedImages.placeOf(view.table(lookup), column.column().name()));
    }

    private static String alias(@Nullable Lookup lookup) {
        return lookup == null ? "r" : "l" + lookup.index();
    }
}
