package dev.stichtag.server.api;

import dev.stichtag.history.erasure.Holds;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Caller;
import dev.stichtag.value.Fields;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongSupplier;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** Legal holds. */
@Path("/v1/holds")
@RegisterForReflection
public class HoldRoutes {
    enum State {
        ACTIVE,
        ALL
    }

    private static Holds holds(RouteCall call) {
        return call.services().erasure().holds();
    }

    @POST
    @RolesAllowed({"operate", "erase"})
    public Holds.Hold place(@BeanParam RouteCall call, @Nullable InputStream in) throws IOException {
        call.parameters();
        JsonBody body = JsonBody.read(in);
        String table = body.text("table");
        String reason = (table == null
                        ? body.allowOnly("subject", "key", "reason", "table")
                        : body.allowOnly("table", "reason"))
                .note("reason");
        Caller caller = call.caller();
        Fields request = Fields.copyOf(body.fields());
        request.remove("key");
        Services services = call.services();
        LongSupplier placing = table == null
                ? () -> holds(call).place(body.required("subject"), body.key("key"), reason, caller.name())
                : () -> holds(call).place(services.catalog().table(table), reason, caller.name());
        return holds(call).show(call.performForId("hold.place", request, placing));
    }

    @GET
    @RolesAllowed({"read", "erase"})
    public Holds.HoldPage list(@BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("state", "limit", "after");
        return holds(call)
                .list(parameters.choice("state", State.class) == State.ALL, parameters.after(), parameters.limit());
    }

    @DELETE
    @Path("/{id}")
    @RolesAllowed("erase")
    public Holds.Hold lift(@RestPath long id, @BeanParam RouteCall call) {
        call.parameters();
        call.performForId("hold.lift", Fields.of("id", id), () -> {
            holds(call).lift(id, call.caller().name());
            return id;
        });
        return holds(call).show(id);
    }
}
