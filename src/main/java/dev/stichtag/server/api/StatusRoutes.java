package dev.stichtag.server.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.search.Search;
import dev.stichtag.server.Status;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;

/** The state of every source and table. */
@Path("/v1/status")
@RegisterForReflection
public class StatusRoutes {
    public record ServiceStatus(
            @JsonUnwrapped Status.StoreStatus store, List<Search.IndexStatus> indexes, boolean halted) {}

    @GET
    @RolesAllowed("read")
    public ServiceStatus status(@BeanParam RouteCall call) {
        call.parameters();
        return new ServiceStatus(
                call.services().status().read(),
                call.services().search().status(),
                call.lifecycle().halt() != null);
    }
}
