package dev.stichtag.server.api;

import static java.util.Objects.requireNonNull;

import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Caller;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What every route is given: who calls, with which parameters, and the services that answer. */
public record RouteCall(@Context UriInfo uri, @Context RoutingContext context) {
    private static final List<String> TIME = List.of("as_of", "known_at", "receipt", "stale");

    /** Refuses any others, so a route that takes none calls this too. */
    QueryParameters parameters(String... allowed) {
        return new QueryParameters(uri, List.of(allowed));
    }

    /** For a route that also takes {@code as_of}, {@code known_at}, {@code receipt} and {@code stale}. */
    QueryParameters timedParameters(String... allowed) {
        return new QueryParameters(
                uri, Stream.concat(TIME.stream(), Stream.of(allowed)).toList());
    }

    /** For a route that takes a JSON object with these members, and no parameters. */
    JsonBody body(@Nullable InputStream in, String... members) throws IOException {
        parameters();
        return JsonBody.read(in).allowOnly(members);
    }

    Caller caller() {
        return Authentication.caller(context);
    }

    Lifecycle lifecycle() {
        return requireNonNull(context.get(Authentication.LIFECYCLE));
    }

    Services services() {
        return lifecycle().services();
    }

    DataAccess access() {
        return new DataAccess(caller(), services());
    }

    /** Does work that goes on the record of actions, under the caller's name. */
    <T extends Record> T perform(String action, Map<String, @Nullable Object> request, Supplier<T> work) {
        return services().actions().perform(caller(), action, request, work);
    }

    long performForId(String action, Map<String, @Nullable Object> request, LongSupplier work) {
        return services().actions().performForId(caller(), action, request, work);
    }
}
