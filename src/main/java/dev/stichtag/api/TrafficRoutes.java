package dev.stichtag.api;

import dev.stichtag.change.Json;
import dev.stichtag.console.Traffic;
import dev.stichtag.pod.Host;
import dev.stichtag.pod.Pod;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;
import java.time.Duration;

/** A table's recent changes, and the gaps between their three times. */
@Path("/v1/tables/{table}/traffic")
@Produces(MediaType.APPLICATION_JSON)
public class TrafficRoutes {
    private static final long DEFAULT_SECONDS = 900;

    private final Host host;

    TrafficRoutes(Host host) {
        this.host = host;
    }

    @GET
    public String traffic(@PathParam("table") String table, @Context UriInfo uri) {
        long seconds = Query.of(uri, "seconds")
                .number(
                        "seconds",
                        DEFAULT_SECONDS,
                        1,
                        Traffic.LONGEST_SPAN.toSeconds(),
                        "For longer spans, use the metrics.");
        Pod pod = host.pod();
        return Json.write(
                new Traffic(pod.store(), Traffic.PAGES).of(pod.catalog().table(table), Duration.ofSeconds(seconds)));
    }
}
