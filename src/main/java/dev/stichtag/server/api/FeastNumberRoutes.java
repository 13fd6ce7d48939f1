package dev.stichtag.server.api;

import dev.stichtag.feature.DecimalForm;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import org.jboss.resteasy.reactive.RestResponse;

/** Feast's protocol with decimals as numbers. Its client appends the route to a base URL, which so can hold no query. */
@Path("/numbers/get-online-features")
@Produces(MediaType.APPLICATION_JSON)
@RegisterForReflection
public class FeastNumberRoutes {
    @POST
    @RolesAllowed({"read", DataAccess.ROLE})
    public Uni<RestResponse<FeastRoutes.FeastAnswer>> get(@BeanParam RouteCall call) {
        return FeastRoutes.answer(call, DecimalForm.NUMBER);
    }
}
