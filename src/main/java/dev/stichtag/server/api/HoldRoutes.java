package dev.stichtag.server.api;

import dev.stichtag.history.erasure.Holds;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Caller;
import dev.stichtag.value.Fields;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongSupplier;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** Legal holds. */
@Path("/v1/holds")
@RegisterForReflection
public class HoldRoutes {
    private final Lifecycle lifecycle;

    enum State {
        ACTIVE,
        ALL
    }

    HoldRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    private Holds holds() {
        return lifecycle.services().erasure().holds();
    }

    @POST
    @RolesAllowed({"operate", "erase"})
    public Holds.Hold place(@Context UriInfo uri, @Context RoutingContext context, @Nullable InputStream in)
            throws IOException {
        QueryParameters.of(uri);
        JsonBody body = JsonBody.read(in);
        String table = body.text("table");
        String reason = (table == null
                        ? body.allowOnly("subject", "key", "reason", "table")
                        : body.allowOnly("table", "reason"))
                .note("reason");
        Caller caller = Authentication.caller(context);
        Fields request = Fields.copyOf(body.fields());
        request.remove("key");
        Services services = lifecycle.services();
        LongSupplier placing = table == null
                ? () -> holds().place(body.required("subject"), body.key("key"), reason, caller.name())
                : () -> holds().place(services.catalog().table(table), reason, caller.name());
        return holds().show(services.actions().performForId(caller, "hold.place", request, placing));
    }

    @GET
    @RolesAllowed({"read", "erase"})
    public Holds.HoldPage list(@Context UriInfo uri) {
        QueryParameters parameters = QueryParameters.of(uri, "state", "limit", "after");
        return holds().list(
                        parameters.choice("state", State.class) == State.ALL, parameters.after(), parameters.limit());
    }

    @DELETE
    @Path("/{id}")
    @RolesAllowed("erase")
    public Holds.Hold lift(@RestPath long id, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters.of(uri);
        Caller caller = Authentication.caller(context);
        lifecycle.services().actions().performForId(caller, "hold.lift", Fields.of("id", id), () -> {
            holds().lift(id, caller.name());
            return id;
        });
        return holds().show(id);
    }
}
