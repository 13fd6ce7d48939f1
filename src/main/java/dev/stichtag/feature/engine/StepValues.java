package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.Failure;
import dev.stichtag.value.ByteReader;
import dev.stichtag.value.ByteWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** The values of some features in each step of a timeline, packed. Each is canonical text, null or a {@link Failure}. */
final class StepValues {
    private final int width;
    private final byte[] packed;

    /** @param width the values in a step */
    StepValues(int width, ByteWriter written) {
        this.width = width;
        packed = written.take();
    }

    static void write(List<@Nullable Object> values, ByteWriter out) {
        for (Object value : values) {
            if (value instanceof Failure failure) {
                out.mark().text(failure.reason());
            } else {
                // What is still missing is never read.
                out.text(value instanceof String text ? text : null);
            }
        }
    }

    /** Gives the values of each step with its place. */
    void forEach(int steps, ObjIntConsumer<List<@Nullable Object>> action) {
        ByteReader in = new ByteReader(packed);
        for (int step = 0; step < steps; step++) {
            List<@Nullable Object> values = new ArrayList<>(width);
            while (values.size() < width) {
                boolean failed = in.isAtMark();
                String text = in.text();
                values.add(failed ? new Failure(requireNonNull(in.text())) : text);
            }
            action.accept(values, step);
        }
    }

    long bytes() {
        return packed.length;
    }
}
