package dev.stichtag.api;

import dev.stichtag.change.Json;
import dev.stichtag.console.Outline;
import dev.stichtag.pod.Host;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;

/** The tables and views in force, and what a receipt holds. */
@Path("/v1")
@Produces(MediaType.APPLICATION_JSON)
public class ProjectRoutes {
    private final Host host;

    ProjectRoutes(Host host) {
        this.host = host;
    }

    @GET
    @Path("/project")
    public String project(@Context UriInfo uri) {
        return Json.write(outline().project(Query.of(uri, "known_at", "receipt").when()));
    }

    @GET
    @Path("/receipts/{receipt}")
    public String receipt(@PathParam("receipt") String receipt, @Context UriInfo uri) {
        Query.of(uri);
        return Json.write(outline().receipt(receipt));
    }

    private Outline outline() {
        return new Outline(host.pod().moments());
    }
}
