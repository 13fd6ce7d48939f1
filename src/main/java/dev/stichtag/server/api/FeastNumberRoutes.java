package dev.stichtag.server.api;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.server.Lifecycle;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;
import org.jboss.resteasy.reactive.RestResponse;

/** Feast's protocol with decimals as numbers. Its client appends the route to a base URL, which so can hold no query. */
@Path("/numbers/get-online-features")
@Produces(MediaType.APPLICATION_JSON)
@RegisterForReflection
public class FeastNumberRoutes {
    private final FeastRoutes routes;

    FeastNumberRoutes(Lifecycle lifecycle) {
        routes = new FeastRoutes(lifecycle);
    }

    @POST
    @RolesAllowed({"read", DataAccess.ROLE})
    public Uni<RestResponse<FeastRoutes.FeastAnswer>> get(@Context UriInfo uri, @Context RoutingContext context) {
        return routes.answer(uri, context, DecimalForm.NUMBER);
    }
}
