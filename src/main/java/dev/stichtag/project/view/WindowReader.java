package dev.stichtag.project.view;

import dev.stichtag.project.yaml.Durations;
import dev.stichtag.project.yaml.Yaml;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the lengths of time of one feature: its window, its half-life, and how often it is sampled. */
record WindowReader(Yaml own, Yaml view, FeatureReader.Variant variant) {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration DAY = Duration.ofDays(1);
    private static final int MOST_SAMPLES = 100_000;

    @Nullable
    Window window() {
        Yaml sliding = variant.sliding();
        Yaml tumbling = variant.tumbling();
        boolean cumulative = own.get("cumulative").flag(false);
        if (cumulative && sliding.or(tumbling).isPresent()) {
            own.get("cumulative")
                    .reject("A feature has one window", "Keep one of 'cumulative', 'sliding' and 'tumbling'.");
        }
        if (variant.outcome() && !sliding.isPresent()) {
            own.reject("An outcome needs to know how far it looks ahead", "Add 'within: 60d'.");
        }
        if (own.get("offset").isPresent() && !sliding.isPresent()) {
            own.get("offset").reject("'offset' moves a sliding window", "Add 'sliding: 7d', or remove it.");
        }
        Duration grace = Durations.fixed(own.get("grace").or(view.get("grace")));
        Window.Late late = own.get("late").or(view.get("late")).choice(Window.Late.REVISE);
        if (!tumbling.isPresent()) {
            Stream.of("read", "grace", "late")
                    .map(own::get)
                    .filter(Yaml::isPresent)
                    .forEach(node -> node.reject(
                            "'" + node.name() + "' belongs to a tumbling window", "Remove it, or add 'tumbling: 1d'."));
            Durations.Length length = Durations.length(sliding);
            if (Durations.Length.ZERO.equals(length)) {
                sliding.reject("The window is empty", "Give it a length above 0.");
            }
            Durations.Length offset =
                    Objects.requireNonNullElse(Durations.length(own.get("offset")), Durations.Length.ZERO);
            return length != null ? new Window.Sliding(length, offset) : cumulative ? new Window.Cumulative() : null;
        }
        if (sliding.isPresent()) {
            sliding.reject("A feature has one window", "Keep either 'sliding' or 'tumbling'.");
        }
        return periods(
                tumbling, own.get("read").choice(Window.Read.CURRENT), grace == null ? Duration.ZERO : grace, late);
    }

    @Nullable
    Duration halfLife() {
        Yaml node = own.get("half_life");
        Duration length = Durations.fixed(node);
        if (length != null && (length.isZero() || variant.tumbling().isPresent())) {
            node.reject(
                    length.isZero() ? "The half-life is empty" : "A window that closes cannot go on decaying",
                    "Give it a length above 0, and no 'tumbling'.");
        }
        return length;
    }

    Window.@Nullable Tumbling every(@Nullable Window window) {
        Window.Tumbling periods = periods(own.get("every"), Window.Read.CURRENT, Duration.ZERO, Window.Late.REVISE);
        if (periods != null
                && !(window instanceof Window.Sliding sliding
                        && (periods.months() > 0
                                || sliding.length().longest().dividedBy(periods.length()) <= MOST_SAMPLES))) {
            own.get("every")
                    .reject(
                            "Samples need a window that holds up to 100,000 of them",
                            "Add or shorten 'sliding', or sample less often.");
        }
        return periods;
    }

    private static Window.@Nullable Tumbling periods(Yaml node, Window.Read read, Duration grace, Window.Late late) {
        Durations.Length length = Durations.length(node);
        if (length != null && length.months() == 0 && !fitsCalendar(length.fixed())) {
            node.reject(
                    "Windows of this length do not fit a calendar",
                    "Use seconds or minutes that divide an hour, hours that divide a day, or whole days or months.");
            return null;
        }
        return length == null ? null : new Window.Tumbling(length.months(), length.fixed(), read, grace, late);
    }

    private static boolean fitsCalendar(Duration length) {
        return divides(DAY, length)
                || (divides(HOUR, length) && divides(length, DAY))
                || (divides(Duration.ofSeconds(1), length) && divides(length, HOUR));
    }

    private static boolean divides(Duration part, Duration whole) {
        return !part.isZero() && !whole.isZero() && whole.toMillis() % part.toMillis() == 0;
    }
}
