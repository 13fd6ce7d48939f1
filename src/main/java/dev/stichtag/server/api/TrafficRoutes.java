package dev.stichtag.server.api;

import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Services;
import dev.stichtag.server.console.Traffic;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.time.Duration;
import org.jboss.resteasy.reactive.RestPath;

/** A table's recent changes, and the gaps between their three times. */
@Path("/v1/tables/{table}/traffic")
@RegisterForReflection
public class TrafficRoutes {
    private static final long DEFAULT_SECONDS = 900;

    private final Lifecycle lifecycle;

    TrafficRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @GET
    @RolesAllowed("read")
    public Traffic.TableTraffic traffic(@RestPath String table, @Context UriInfo uri) {
        long seconds = QueryParameters.of(uri, "seconds")
                .number(
                        "seconds",
                        DEFAULT_SECONDS,
                        1,
                        Traffic.LONGEST_SPAN.toSeconds(),
                        "For longer spans, use the metrics.");
        Services services = lifecycle.services();
        return new Traffic(services.store(), Traffic.PAGES)
                .of(services.catalog().table(table), Duration.ofSeconds(seconds));
    }
}
