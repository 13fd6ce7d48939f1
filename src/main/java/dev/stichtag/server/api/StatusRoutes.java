package dev.stichtag.server.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.search.Search;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Status;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.util.List;

/** The state of every source and table. */
@Path("/v1/status")
@RegisterForReflection
public class StatusRoutes {
    private final Lifecycle lifecycle;

    public record ServiceStatus(
            @JsonUnwrapped Status.StoreStatus store, List<Search.IndexStatus> indexes, boolean halted) {}

    StatusRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @GET
    @RolesAllowed("read")
    public ServiceStatus status(@Context UriInfo uri) {
        QueryParameters.of(uri);
        return new ServiceStatus(
                lifecycle.services().status().read(),
                lifecycle.services().search().status(),
                lifecycle.halt() != null);
    }
}
