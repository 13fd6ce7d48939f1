package dev.stichtag.feature.window;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.TableChange;
import dev.stichtag.value.Json;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A window's value as of an instant and a batch: at its closing, which is entry 1, or after late changes.
 *
 * @param failure why there is no value, if the feature's expression failed
 */
record WindowEntry(
        ClosedWindow window,
        int number,
        long known,
        long visibleMicros,
        @Nullable String value,
        @Nullable String failure,
        List<TableChange> causes) {
    static final String FAILED = "The expression fails for a row of this window";

    /** As the store holds them. */
    static @Nullable String toText(ServedView view, List<TableChange> causes) {
        return causes.isEmpty()
                ? null
                : Json.write(causes.stream()
                        .map(cause -> cause.table().id() == view.table().id()
                                ? List.of(cause.id().key(), cause.id().seq())
                                : List.of(
                                        cause.id().key(),
                                        cause.id().seq(),
                                        cause.table().name()))
                        .toList());
    }

    static Stream<TableChange> causes(ServedView view, @Nullable String stored) {
        return ((List<?>) requireNonNull(Json.parse(Objects.requireNonNullElse(stored, "[]"))))
                .stream()
                        .map(pair -> (List<?>) pair)
                        .map(pair -> new TableChange(
                                pair.size() > 2 ? view.catalog().table((String) pair.get(2)) : view.table(),
                                new ChangeId((String) pair.get(0), ((Long) pair.get(1)).intValue())));
    }
}
