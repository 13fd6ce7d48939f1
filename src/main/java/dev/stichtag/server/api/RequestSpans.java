package dev.stichtag.server.api;

import static java.util.Objects.requireNonNull;

import dev.stichtag.server.Workload;
import dev.stichtag.store.Spans;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.context.Scope;
import io.quarkus.opentelemetry.runtime.QuarkusContextStorage;
import io.quarkus.vertx.http.runtime.filters.Filters;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.config.Config;

/** A span for each request to the routes. It names the route, and never the path, which holds an entity. */
@Singleton
class RequestSpans {
    /** Before authentication. */
    private static final int PRIORITY = 1000;

    void install(@Observes Filters filters, Instance<OpenTelemetry> telemetry, Config config) {
        boolean on = !config.getValue("quarkus.otel.sdk.disabled", Boolean.class);
        Spans.use(on ? telemetry.get() : null);
        if (on) {
            filters.register(RequestSpans::trace, PRIORITY);
        } else {
            // Mutiny would carry the thread's contexts into every callback, for an eighth of a read's time. Only spans
            // need that.
            Infrastructure.clearInterceptors();
        }
    }

    private static void trace(RoutingContext request) {
        if (Workload.isRoute(request.normalizedPath())) {
            String method = request.request().method().name();
            Span span = Spans.span(method)
                    .setSpanKind(SpanKind.SERVER)
                    .setParent(Spans.of(request.request()::getHeader))
                    .setAttribute("http.request.method", method)
                    .startSpan();
            Context own = requireNonNull(Vertx.currentContext());
            Scope scope = QuarkusContextStorage.INSTANCE.attach(
                    own, io.opentelemetry.context.Context.root().with(span));
            request.addEndHandler(ended -> {
                String route = own.getLocal("UrlPathTemplate");
                if (route != null) {
                    span.updateName(method + " " + route).setAttribute("http.route", route);
                }
                int status = request.response().getStatusCode();
                span.setAttribute("http.response.status_code", status)
                        .setStatus(status >= 500 || ended.failed() ? StatusCode.ERROR : StatusCode.UNSET)
                        .end();
                // A connection to the store that this request has opened keeps its context.
                scope.close();
            });
        }
        request.next();
    }
}
