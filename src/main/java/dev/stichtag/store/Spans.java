package dev.stichtag.store;

import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The spans of this service. Libraries make none, since theirs hold paths, statements and messages of failures, each of which
 * can quote a row. Ours hold names, counts and offsets.
 */
public final class Spans {
    private static final TextMapGetter<UnaryOperator<@Nullable String>> HEADERS = new TextMapGetter<>() {
        @Override
        public Iterable<String> keys(UnaryOperator<@Nullable String> headers) {
            return List.of();
        }

        @Override
        public @Nullable String get(@Nullable UnaryOperator<@Nullable String> headers, String name) {
            return headers == null ? null : headers.apply(name);
        }
    };

    private static volatile @Nullable OpenTelemetry telemetry;

    private Spans() {}

    /** @param chosen null to make no spans */
    public static void use(@Nullable OpenTelemetry chosen) {
        telemetry = chosen;
    }

    public static boolean areOn() {
        return telemetry != null;
    }

    public static SpanBuilder span(String name) {
        return Objects.requireNonNullElse(telemetry, OpenTelemetry.noop())
                .getTracer("stichtag")
                .spanBuilder(name);
    }

    /** The trace that a request's or a record's {@code traceparent} names. */
    public static Context of(UnaryOperator<@Nullable String> headers) {
        return Objects.requireNonNullElse(telemetry, OpenTelemetry.noop())
                .getPropagators()
                .getTextMapPropagator()
                .extract(Context.root(), headers, HEADERS);
    }

    /** A step of the request under way, if there is one. */
    public static <T> Uni<T> within(String name, Uni<T> work) {
        return areOn() && Span.current().isRecording() ? under(Span.current(), name, work) : work;
    }

    public static <T> Uni<T> under(Span parent, String name, Uni<T> work) {
        return parent.isRecording()
                ? Uni.createFrom()
                        .deferred(() -> ending(
                                span(name)
                                        .setParent(Context.root().with(parent))
                                        .startSpan(),
                                work))
                : work;
    }

    /** Of a failure, only its class is recorded. */
    public static <T> Uni<T> ending(Span span, Uni<T> work) {
        return work.onTermination().invoke((item, failure, cancelled) -> {
            if (failure != null) {
                span.setStatus(StatusCode.ERROR, failure.getClass().getSimpleName());
            }
            span.end();
        });
    }
}
