package dev.stichtag.server.api;

import dev.stichtag.files.TableFileException;
import dev.stichtag.store.Store;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.security.ForbiddenException;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.container.ResourceInfo;
import jakarta.ws.rs.core.Response;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jboss.resteasy.reactive.server.ServerExceptionMapper;

/** Turns every failure into an RFC 9457 problem document. */
@Singleton
public class Problems {
    private static final Logger LOG = Logger.getLogger(Problems.class);
    private static final Duration OUTAGE_LOG_PAUSE = Duration.ofSeconds(10);
    private static final AtomicLong OUTAGE_LOGGED_MILLIS = new AtomicLong();

    private final MeterRegistry meters;

    record Problem(
            String type,
            String title,
            int status,
            String code,
            String detail,
            String expected,
            String found,
            String next) {}

    Problems(MeterRegistry meters) {
        this.meters = meters;
    }

    /** For what goes wrong before a route is chosen. */
    void install(@Observes Router router) {
        router.route().order(Integer.MIN_VALUE).handler(context -> {
            try {
                // Otherwise it is decoded where a failure would be logged with the address, and so with an entity.
                context.request().params();
                context.normalizedPath();
            } catch (IllegalArgumentException e) {
                refuse(
                        context,
                        UserError.invalid(
                                "invalid_url",
                                "a percent-encoded address",
                                "a % that starts no escape",
                                "Write it as %25."));
                return;
            }
            context.next();
        });
        router.route("/q/metrics*").order(Integer.MIN_VALUE).failureHandler(context -> {
            if (context.failure() instanceof ForbiddenException) {
                refuse(context, Authentication.caller(context).lacks(List.of("monitor")));
            } else {
                context.next();
            }
        });
    }

    void refuse(RoutingContext context, UserError error) {
        Problem problem = describe(count(error));
        HttpServerResponse response = context.response().setStatusCode(problem.status);
        headers(problem).forEach(response::putHeader);
        response.end(Json.write(problem));
        // The body is dropped as it comes. A client that is still sending would not see the answer otherwise.
        context.request().resume();
    }

    private UserError count(UserError error) {
        meters.counter("stichtag.requests.refused", "code", error.code()).increment();
        return error;
    }

    @ServerExceptionMapper
    public Response forbidden(ForbiddenException failure, RoutingContext context, ResourceInfo route) {
        RolesAllowed roles = route.getResourceMethod().getAnnotation(RolesAllowed.class);
        context.request().resume();
        return toResponse(count(Authentication.caller(context)
                .lacks(
                        roles == null
                                ? List.of("operate")
                                : Stream.of(roles.value())
                                        .filter(role -> !role.equals(DataAccess.ROLE))
                                        .toList())));
    }

    @ServerExceptionMapper
    public Response toResponse(Throwable failure) {
        Problem problem = describe(failure);
        Response.ResponseBuilder response = Response.status(problem.status).entity(Json.write(problem));
        headers(problem).forEach(response::header);
        return response.build();
    }

    static Map<String, String> headers(Problem problem) {
        Map<String, String> headers = new HashMap<>(Map.of("Content-Type", "application/problem+json"));
        if (problem.status == 401) {
            headers.put("WWW-Authenticate", "Bearer realm=\"stichtag\"");
        } else if (problem.status == 503) {
            headers.put("Retry-After", "2");
        }
        return headers;
    }

    static Problem describe(Throwable failure) {
        if (failure instanceof UserError error) {
            int status = switch (error.kind()) {
                case INVALID -> 400;
                case UNAUTHENTICATED -> 401;
                case FORBIDDEN -> 403;
                case NOT_FOUND -> 404;
                case CONFLICT -> 409;
                case TOO_LARGE -> 413;
                case UNPROCESSABLE -> 422;
                case UNAVAILABLE -> 503;
            };
            return problem(status, error.code(), error.expected(), error.found(), error.next());
        }
        if (failure instanceof TableFileException) {
            return problem(
                    400,
                    "invalid_labels",
                    "labels that can be read and written exactly",
                    String.valueOf(failure.getMessage()),
                    "Correct the file or the options.",
                    String.valueOf(failure.getMessage()));
        }
        if (failure instanceof StoreFailures.Outage) {
            logOutage(failure);
            return problem(
                    503,
                    "store_unavailable",
                    "a store that answers",
                    "none",
                    "Try again. Sending changes twice is safe.");
        }
        if (failure instanceof StoreFailures.Rejected rejected && rejected.isTimeout()) {
            return problem(
                    422,
                    "too_slow",
                    "a read that takes up to " + Store.READ_LIMIT.toSeconds() + " seconds",
                    "a longer one",
                    "Ask for fewer entities, features or steps.");
        }
        if (failure instanceof StoreFailures.Rejected rejected && rejected.isAboutData()) {
            return problem(
                    422,
                    "feature_failed",
                    "an expression that takes every version of the rows",
                    UserError.quote(rejected.reason()),
                    "Guard it, as in a / nullif(b, 0).");
        }
        if (failure instanceof WebApplicationException web) {
            Response.StatusType status = web.getResponse().getStatusInfo();
            return problem(
                    status.getStatusCode(),
                    Words.lower(status.getReasonPhrase()).replace(' ', '_'),
                    "a route, method and media type that exist",
                    status.getReasonPhrase(),
                    "See /q/openapi.");
        }
        if (failure instanceof IOException) {
            return problem(
                    400,
                    "invalid_body",
                    "a whole body",
                    Words.printable(String.valueOf(failure.getMessage())),
                    "Send it again. Sending changes twice is safe.");
        }
        String id = UUID.randomUUID().toString();
        LOG.errorf(failure, "Request failed, with the id %s", id);
        return problem(
                500, "internal", "an answer", "a fault of the service", "The log has it under the id " + id + ".");
    }

    /** An outage fails every request, so only one in a while is logged. */
    private static void logOutage(Throwable outage) {
        long now = System.currentTimeMillis();
        long last = OUTAGE_LOGGED_MILLIS.get();
        if (now - last >= OUTAGE_LOG_PAUSE.toMillis() && OUTAGE_LOGGED_MILLIS.compareAndSet(last, now)) {
            LOG.warnf("%s Requests get 503.", outage.getMessage());
        }
    }

    private static Problem problem(int status, String code, String expected, String found, String next) {
        return problem(
                status, code, expected, found, next, "Expected " + expected + ", but found " + found + ". " + next);
    }

    private static Problem problem(int status, String code, String expected, String found, String next, String detail) {
        return new Problem(
                "urn:stichtag:problem:" + code, code.replace('_', ' '), status, code, detail, expected, found, next);
    }
}
