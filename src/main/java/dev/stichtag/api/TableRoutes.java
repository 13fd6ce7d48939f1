package dev.stichtag.api;

import dev.stichtag.change.Json;
import dev.stichtag.console.RowChanges;
import dev.stichtag.feature.When;
import dev.stichtag.pod.Host;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;

/** Rows and their history. */
@Path("/v1/tables/{table}/rows")
@Produces(MediaType.APPLICATION_JSON)
public class TableRoutes {
    private static final int KEY_SEGMENT = 4;

    private final Host host;

    TableRoutes(Host host) {
        this.host = host;
    }

    @GET
    public String page(@PathParam("table") String table, @Context UriInfo uri) {
        Query query = Query.timed(uri, "limit", "after");
        return Json.write(host.pod().reads().rows().page(table, query.when(), query.text("after"), query.limit()));
    }

    @GET
    @Path("/{key}")
    public String row(@PathParam("table") String table, @Context UriInfo uri, @Context RoutingContext context) {
        return Json.write(host.pod()
                .reads()
                .rows()
                .row(table, Query.key(KEY_SEGMENT, context), Query.timed(uri).when()));
    }

    @GET
    @Path("/{key}/history")
    public String history(@PathParam("table") String table, @Context UriInfo uri, @Context RoutingContext context) {
        Query query = Query.timed(uri, "limit", "after");
        return Json.write(host.pod()
                .reads()
                .rows()
                .history(table, Query.key(KEY_SEGMENT, context), query.when(), query.after(), query.limit()));
    }

    @GET
    @Path("/{key}/changes/{event_time}")
    public String changes(
            @PathParam("table") String table,
            @PathParam("event_time") String eventTime,
            @Context UriInfo uri,
            @Context RoutingContext context) {
        Query query = Query.of(uri, "known_at", "receipt", "limit", "after");
        return Json.write(new RowChanges(host.pod().store(), host.pod().moments())
                .at(
                        table,
                        Query.key(KEY_SEGMENT, context),
                        When.instant("event_time", eventTime),
                        query.when(),
                        query.after(),
                        query.limit()));
    }
}
