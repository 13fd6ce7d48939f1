package dev.stichtag.api;

import dev.stichtag.change.Json;
import dev.stichtag.change.Refusal;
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
import java.util.Objects;

/** A table's recent changes, and the gaps between their three times. */
@Path("/v1/tables/{table}/traffic")
@Produces(MediaType.APPLICATION_JSON)
public class TrafficRoutes {
    private static final String DEFAULT_SECONDS = "900";

    private final Host host;

    TrafficRoutes(Host host) {
        this.host = host;
    }

    @GET
    public String traffic(@PathParam("table") String table, @Context UriInfo uri) {
        String seconds = Objects.requireNonNullElse(Query.of(uri, "seconds").text("seconds"), DEFAULT_SECONDS);
        if (!seconds.matches("[1-9]\\d{0,8}") || Long.parseLong(seconds) > Traffic.LONGEST_SPAN.toSeconds()) {
            throw Refusal.invalid(
                    "invalid_parameter",
                    "seconds as a whole number from 1 to " + Traffic.LONGEST_SPAN.toSeconds(),
                    Refusal.quote(seconds),
                    "For longer spans, use the metrics.");
        }
        Pod pod = host.pod();
        return Json.write(new Traffic(pod.store(), Traffic.PAGES)
                .of(pod.catalog().table(table), Duration.ofSeconds(Long.parseLong(seconds))));
    }
}
