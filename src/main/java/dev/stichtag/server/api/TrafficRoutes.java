package dev.stichtag.server.api;

import dev.stichtag.server.Services;
import dev.stichtag.server.console.Traffic;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.time.Duration;
import org.jboss.resteasy.reactive.RestPath;

/** A table's recent changes, and the gaps between their three times. */
@Path("/v1/tables/{table}/traffic")
@RegisterForReflection
public class TrafficRoutes {
    private static final long DEFAULT_SECONDS = 900;

    @GET
    @RolesAllowed("read")
    public Traffic.TableTraffic traffic(@RestPath String table, @BeanParam RouteCall call) {
        long seconds = call.parameters("seconds")
                .number(
                        "seconds",
                        DEFAULT_SECONDS,
                        1,
                        Traffic.LONGEST_SPAN.toSeconds(),
                        "For longer spans, use the metrics.");
        Services services = call.services();
        return new Traffic(services.store(), Traffic.PAGES)
                .of(services.catalog().table(table), Duration.ofSeconds(seconds));
    }
}
