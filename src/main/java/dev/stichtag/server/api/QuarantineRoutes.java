package dev.stichtag.server.api;

import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.ingest.QuarantineReplay;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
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
    enum State {
        WAITING,
        ALL
    }

    public record QuarantineCounts(List<QuarantineCount> counts) {}

    public record QuarantineCount(String cause, @Nullable String table, long waiting) {}

    public record Released(long released, long remaining) {}

    public record Discarded(long discarded) {}

    @GET
    @RolesAllowed("read")
    public QuarantineReader.QuarantinePage list(@BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("table", "cause", "state", "limit", "after");
        return quarantine(call)
                .list(
                        selection(call, null, parameters.text("table"), parameters.text("cause")),
                        parameters.choice("state", State.class) == State.ALL,
                        parameters.after(),
                        parameters.limit());
    }

    @GET
    @Path("/counts")
    @RolesAllowed("read")
    public QuarantineCounts counts(@BeanParam RouteCall call) {
        call.parameters();
        return new QuarantineCounts(quarantine(call).counts().stream()
                .map(count -> new QuarantineCount(Words.of(count.cause()), count.table(), count.waiting()))
                .toList());
    }

    @GET
    @Path("/{id}")
    @RolesAllowed("read")
    public QuarantineReader.QuarantineDetail show(@RestPath String id, @BeanParam RouteCall call) {
        call.parameters();
        return quarantine(call).show(id(id));
    }

    @POST
    @Path("/release")
    @RolesAllowed("operate")
    public Released release(@BeanParam RouteCall call, @Nullable InputStream in) throws IOException {
        JsonBody body = body(call, in);
        QuarantineReader.Selection selection = selection(call, body);
        String reason = Objects.requireNonNullElse(body.text("reason"), "Released by an operator");
        return call.perform("quarantine.release", body.fields(), () -> {
            QuarantineReplay.Result result = call.services()
                    .quarantineReplay()
                    .release(selection, reason, call.caller().name());
            return new Released(result.decided(), result.remaining());
        });
    }

    @POST
    @Path("/discard")
    @RolesAllowed("operate")
    public Discarded discard(@BeanParam RouteCall call, @Nullable InputStream in) throws IOException {
        JsonBody body = body(call, in);
        if (Stream.of("id", "table", "cause").allMatch(name -> body.text(name) == null)) {
            throw JsonBody.wrong("id, table or cause", "the entries to discard");
        }
        QuarantineReader.Selection selection = selection(call, body);
        String reason = body.required("reason");
        return call.perform("quarantine.discard", body.fields(), () -> {
            QuarantineReplay.Result result = call.services()
                    .quarantineReplay()
                    .discard(selection, reason, call.caller().name());
            return new Discarded(result.decided());
        });
    }

    private static QuarantineReader quarantine(RouteCall call) {
        return call.services().reads().quarantine();
    }

    private static JsonBody body(RouteCall call, @Nullable InputStream in) throws IOException {
        return call.body(in, "id", "table", "cause", "reason");
    }

    private static QuarantineReader.Selection selection(RouteCall call, JsonBody body) {
        return selection(call, body.text("id"), body.text("table"), body.text("cause"));
    }

    private static QuarantineReader.Selection selection(
            RouteCall call, @Nullable String id, @Nullable String table, @Nullable String cause) {
        if (id != null) {
            quarantine(call).show(id(id));
        }
        return new QuarantineReader.Selection(
                id == null ? null : id(id),
                table == null ? null : call.services().catalog().table(table),
                QueryParameters.choice("cause", cause, QuarantineCause.class));
    }

    private static long id(String text) {
        if (!text.matches("\\d{1,18}")) {
            throw UserError.invalidParameter(
                    "an entry's id as a whole number", UserError.quote(text), "List them at /v1/quarantine.");
        }
        return Long.parseLong(text);
    }
}
