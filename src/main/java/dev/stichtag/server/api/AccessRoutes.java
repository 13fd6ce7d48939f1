package dev.stichtag.server.api;

import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.access.Actions;
import dev.stichtag.server.access.Caller;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.quarkus.security.Authenticated;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Who is calling, and what operators did. */
@Path("/v1")
@RegisterForReflection
public class AccessRoutes {
    private final Lifecycle lifecycle;

    public record Identity(
            String name, String via, @Nullable String subject, List<String> roles) {}

    AccessRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @GET
    @Path("/caller")
    @Authenticated
    public Identity caller(@Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters.of(uri);
        Caller caller = Authentication.caller(context);
        return new Identity(caller.name(), caller.via(), caller.subject(), caller.allowed());
    }

    @GET
    @Path("/actions")
    @RolesAllowed("read")
    public Actions.ActionPage actions(@Context UriInfo uri) {
        QueryParameters parameters = QueryParameters.of(uri, "caller", "action", "limit", "after");
        return lifecycle
                .services()
                .actions()
                .list(parameters.text("caller"), parameters.text("action"), parameters.after(), parameters.limit());
    }
}
