package dev.stichtag.server.api;

import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.ingest.QuarantineReplay;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Caller;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** The quarantine. */
@Path("/v1/quarantine")
@RegisterForReflection
public class QuarantineRoutes {
    private final Lifecycle lifecycle;

    enum State {
        WAITING,
        ALL
    }

    public record QuarantineCounts(List<QuarantineCount> counts) {}

    public record QuarantineCount(String cause, @Nullable String table, long waiting) {}

    public record Released(long released, long remaining) {}

    public record Discarded(long discarded) {}

    QuarantineRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @GET
    @RolesAllowed("read")
    public QuarantineReader.QuarantinePage list(@Context UriInfo uri) {
        QueryParameters parameters = QueryParameters.of(uri, "table", "cause", "state", "limit", "after");
        return quarantine()
                .list(
                        selection(null, parameters.text("table"), parameters.text("cause")),
                        parameters.choice("state", State.class) == State.ALL,
                        parameters.after(),
                        parameters.limit());
    }

    @GET
    @Path("/counts")
    @RolesAllowed("read")
    public QuarantineCounts counts(@Context UriInfo uri) {
        QueryParameters.of(uri);
        return new QuarantineCounts(quarantine().counts().stream()
                .map(count -> new QuarantineCount(Words.of(count.cause()), count.table(), count.waiting()))
                .toList());
    }

    @GET
    @Path("/{id}")
    @RolesAllowed("read")
    public QuarantineReader.QuarantineDetail show(@RestPath String id, @Context UriInfo uri) {
        QueryParameters.of(uri);
        return quarantine().show(id(id));
    }

    @POST
    @Path("/release")
    @RolesAllowed("operate")
    public Released release(@Context UriInfo uri, @Context RoutingContext context, @Nullable InputStream in)
            throws IOException {
        JsonBody body = body(uri, in);
        QuarantineReader.Selection selection = selection(body);
        String reason = Objects.requireNonNullElse(body.text("reason"), "Released by an operator");
        Services services = lifecycle.services();
        Caller caller = Authentication.caller(context);
        return services.actions().perform(caller, "quarantine.release", body.fields(), () -> {
            QuarantineReplay.Result result = services.quarantineReplay().release(selection, reason, caller.name());
            return new Released(result.decided(), result.remaining());
        });
    }

    @POST
    @Path("/discard")
    @RolesAllowed("operate")
    public Discarded discard(@Context UriInfo uri, @Context RoutingContext context, @Nullable InputStream in)
            throws IOException {
        JsonBody body = body(uri, in);
        if (Stream.of("id", "table", "cause").allMatch(name -> body.text(name) == null)) {
            throw JsonBody.wrong("id, table or cause", "the entries to discard");
        }
        QuarantineReader.Selection selection = selection(body);
        String reason = body.required("reason");
        Services services = lifecycle.services();
        Caller caller = Authentication.caller(context);
        return services.actions().perform(caller, "quarantine.discard", body.fields(), () -> {
            QuarantineReplay.Result result = services.quarantineReplay().discard(selection, reason, caller.name());
            return new Discarded(result.decided());
        });
    }

    private QuarantineReader quarantine() {
        return lifecycle.services().reads().quarantine();
    }

    private static JsonBody body(UriInfo uri, @Nullable InputStream in) throws IOException {
        QueryParameters.of(uri);
        return JsonBody.read(in).allowOnly("id", "table", "cause", "reason");
    }

    private QuarantineReader.Selection selection(JsonBody body) {
        return selection(body.text("id"), body.text("table"), body.text("cause"));
    }

    private QuarantineReader.Selection selection(@Nullable String id, @Nullable String table, @Nullable String cause) {
        if (id != null) {
            quarantine().show(id(id));
        }
        return new QuarantineReader.Selection(
                id == null ? null : id(id),
                table == null ? null : lifecycle.services().catalog().table(table),
                QueryParameters.choice("cause", cause, QuarantineCause.class));
    }

    private static long id(String text) {
        if (!text.matches("\\d{1,18}")) {
            throw UserError.invalid(
                    "invalid_parameter",
                    "an entry's id as a whole number",
                    UserError.quote(text),
                    "List them at /v1/quarantine.");
        }
        return Long.parseLong(text);
    }
}
