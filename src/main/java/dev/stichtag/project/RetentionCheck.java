package dev.stichtag.project;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.View;
import dev.stichtag.project.view.Window;
import dev.stichtag.project.yaml.Yaml;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Names each feature that needs more of a table's history than is kept.
 *
 * @param by see {@link Retention#by}
 */
record RetentionCheck(
        Yaml node, Table table, Duration age, @Nullable Column by) {
    private static final Duration ALL = ChronoUnit.FOREVER.getDuration();

    void check(Collection<View> views) {
        for (View view : views) {
            for (Feature feature : view.features().values()) {
                Duration needed = feature.isOverTimeline()
                        ? neededByTimeline(view, feature)
                        : feature.isDerived() ? Duration.ZERO : needed(view, feature);
                if (needed.compareTo(age) > 0) {
                    node.reject(
                            "The feature " + view.name() + "." + feature.name() + " (" + feature.place() + ") needs "
                                    + (needed.equals(ALL) ? "all" : (needed.toHours() + 23) / 24 + " day(s)")
                                    + " of the history of " + table.name() + ", which is more than is kept",
                            needed.equals(ALL)
                                    ? "Give it a window" + (by == null ? " on the commit time" : " on " + by.name())
                                            + ", or remove 'retain'."
                                    : "Shorten its window, or retain more.");
                }
            }
        }
    }

    /** What its inputs need, as of the start of its window. */
    private Duration neededByTimeline(View view, Feature timeline) {
        Duration window = reach(timeline.window());
        return view.inputsOf(timeline).stream()
                .filter(input -> view.tables(List.of(input)).contains(table))
                .map(input -> needed(view, input))
                .map(own -> own.equals(ALL) || window.equals(ALL) ? ALL : own.plus(window))
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
    }

    private Duration needed(View view, Feature feature) {
        List<Duration> needs = new ArrayList<>(List.of(Duration.ZERO));
        ColumnReference time = feature.time();
        if (view.table().equals(table) && (by != null || feature.remembers())) {
            needs.add(agesByItsWindow(feature) ? reach(feature.window()) : ALL);
        }
        for (Lookup lookup : view.joins().lookups(List.of(feature))) {
            Lookup.At at = lookup.at();
            if (lookup.table().equals(table) && (by != null || at != null)) {
                needs.add(by == null && at != null && at.column().equals(time) ? reach(feature.window()) : ALL);
            }
        }
        return Collections.max(needs);
    }

    /** What ended long ago can bear a time of today in a column, and a row of long ago can be committed today. */
    private boolean agesByItsWindow(Feature feature) {
        ColumnReference time = feature.time();
        return by != null
                ? time != null && time.lookup() == null && time.column().equals(by)
                : time == null || (feature.over() == Feature.Over.ROWS && feature.deletes() == Feature.Deletes.REMOVE);
    }

    /** How far before the instant of a read a window can start. */
    private static Duration reach(@Nullable Window window) {
        if (window instanceof Window.Tumbling tumbling) {
            Duration length = tumbling.length().plusDays(31L * tumbling.months());
            return tumbling.read() == Window.Read.CLOSED
                    ? length.multipliedBy(2).plus(tumbling.grace())
                    : length;
        }
        return window instanceof Window.Sliding sliding ? sliding.reach() : ALL;
    }
}
