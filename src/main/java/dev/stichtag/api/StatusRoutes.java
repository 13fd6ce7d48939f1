package dev.stichtag.api;

import dev.stichtag.change.Json;
import dev.stichtag.pod.Host;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;

/** The state of every source and table. */
@Path("/v1/status")
@Produces(MediaType.APPLICATION_JSON)
public class StatusRoutes {
    private final Host host;

    StatusRoutes(Host host) {
        this.host = host;
    }

    @GET
    public String status(@Context UriInfo uri) {
        Query.of(uri);
        return Json.write(host.pod()
                .status()
                .toJson()
                .and("indexes", host.pod().search().status())
                .and("halted", host.halt() != null));
    }
}
