package dev.stichtag.api;

import dev.stichtag.change.Json;
import dev.stichtag.pod.Host;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;

/** Who is calling, and what operators did. */
@Path("/v1")
@Produces(MediaType.APPLICATION_JSON)
public class AccessRoutes {
    private final Host host;

    AccessRoutes(Host host) {
        this.host = host;
    }

    @GET
    @Path("/caller")
    public String caller(@Context UriInfo uri, @Context RoutingContext context) {
        Query.of(uri);
        return Json.write(Gate.caller(context).toJson());
    }

    @GET
    @Path("/actions")
    public String actions(@Context UriInfo uri) {
        Query query = Query.of(uri, "caller", "action", "limit", "after");
        return Json.write(
                host.pod().actions().list(query.text("caller"), query.text("action"), query.after(), query.limit()));
    }
}
