package dev.stichtag.server.api;

import static java.util.Objects.requireNonNull;

import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Caller;
import dev.stichtag.value.UserError;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What every route is given: who calls, with which parameters, and the services that answer. */
public record RouteCall(@Context UriInfo uri, @Context RoutingContext context) {
    private static final String SERVICES = "stichtag.services";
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

    /**
     * The parts of the key in this segment of the path, counted as the router did, without {@code .} and {@code ..}. It
     * is split before it is decoded, so a part may hold a comma.
     */
    List<String> key(int segment) {
        String raw = context.normalizedPath().split("/", -1)[segment + 1];
        try {
            return Stream.of(raw.split(",", -1))
                    .map(part -> URLDecoder.decode(part.replace("+", "%2B"), StandardCharsets.UTF_8))
                    .toList();
        } catch (IllegalArgumentException e) {
            throw UserError.invalid(
                    "invalid_key",
                    "percent-encoded parts joined by commas",
                    UserError.quote(raw),
                    "Write a percent sign as %25.");
        }
    }

    Caller caller() {
        return Authentication.caller(context);
    }

    Lifecycle lifecycle() {
        return requireNonNull(context.get(Authentication.LIFECYCLE));
    }

    /** The same for the whole call, though the pod may start over meanwhile. */
    Services services() {
        return (Services)
                context.data().computeIfAbsent(SERVICES, none -> lifecycle().services());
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
