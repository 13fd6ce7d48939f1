package dev.stichtag.feature.window;

import dev.stichtag.history.TableChange;
import java.util.List;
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
        List<TableChange> causes) {}
