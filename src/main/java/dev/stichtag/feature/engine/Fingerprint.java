package dev.stichtag.feature.engine;

import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Roles;
import dev.stichtag.project.view.View;
import dev.stichtag.project.view.Window;
import dev.stichtag.project.yaml.Durations;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Is the same for features that give the same values, whatever they and their columns are called. */
final class Fingerprint {
    private Fingerprint() {}

    /** Closed windows are stored under it, so its form must not change between releases. */
    static String of(View view, Feature feature) {
        Expression argument = feature.value().argument();
        Expression where = feature.where();
        Window.Tumbling tumbling = feature.tumbling();
        String window = tumbling != null
                ? tumbling.months() + " " + tumbling.length() + " " + tumbling.grace() + " " + tumbling.late()
                : feature.window() instanceof Window.Sliding sliding
                        ? "sliding " + sliding.length()
                                + (sliding.offset().equals(Durations.Length.ZERO) ? "" : " before " + sliding.offset())
                        : feature.window() == null ? "" : "cumulative";
        List<Object> parts = new ArrayList<>(List.of(
                view.table().name(),
                view.joins().entity().stream().map(ColumnReference::identity).toList(),
                feature.aggregate().name(),
                argument == null ? "" : argument.identity(),
                String.valueOf(feature.value().parameter()),
                where == null ? "" : where.identity(),
                feature.over().name(),
                feature.deletes().name(),
                feature.time() == null ? "" : feature.time().identity(),
                feature.zone().getId(),
                window));
        Expression by = feature.by();
        if (by != null) {
            parts.add(by.identity());
        }
        if (!ComparisonKey.areExact(view.joins().entityKeys())) {
            parts.add(view.joins().entityKeys().toString());
        }
        Stream.ofNullable(feature.value().rank()).map(Expression::identity).forEach(parts::add);
        Feature.Options options = feature.options();
        Stream.ofNullable(options.halfLife()).forEach(length -> parts.add("half-life " + length));
        Stream.ofNullable(options.every())
                .forEach(period -> parts.add("every " + period.months() + " " + period.length()));
        if (options.outcome()) {
            parts.add("outcome");
        }
        Roles roles = view.joins().roles();
        if (roles.exist()) {
            parts.add(List.of(
                    roles.names(),
                    roles.columns().stream()
                            .flatMap(List::stream)
                            .map(column -> new ColumnReference(null, column).identity())
                            .toList()));
        }
        return Digest.hex(Json.write(parts));
    }
}
