package dev.stichtag.server.api;

import dev.stichtag.server.access.Actions;
import dev.stichtag.server.access.Caller;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.quarkus.security.Authenticated;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Who is calling, and what operators did. */
@Path("/v1")
@RegisterForReflection
public class AccessRoutes {
    public record Identity(
            String name, String via, @Nullable String subject, List<String> roles) {}

    @GET
    @Path("/caller")
    @Authenticated
    public Identity caller(@BeanParam RouteCall call) {
        call.parameters();
        Caller caller = call.caller();
        return new Identity(caller.name(), caller.via(), caller.subject(), caller.allowed());
    }

    @GET
    @Path("/actions")
    @RolesAllowed("read")
    public Actions.ActionPage actions(@BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("caller", "action", "limit", "after");
        return call.services()
                .actions()
                .list(parameters.text("caller"), parameters.text("action"), parameters.after(), parameters.limit());
    }
}
