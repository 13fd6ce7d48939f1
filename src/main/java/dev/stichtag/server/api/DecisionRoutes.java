package dev.stichtag.server.api;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.decision.DecisionLog;
import dev.stichtag.feature.decision.DecisionReader;
import dev.stichtag.server.access.Caller;
import dev.stichtag.server.access.Role;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** The decision log. A decision is recorded by {@code POST /v1/features}. */
@Path("/v1/decisions")
@RegisterForReflection
public class DecisionRoutes {
    private static final int LONGEST_NAME = 200;
    private static final int MOST_REQUEST_CHARS = 256 << 10;
    private static final int MOST_RESULT_CHARS = 64 << 10;
    /** A path cannot hold the dots alone. */
    private static final Pattern NAME = Pattern.compile("(?!\\.\\.?$)[^\\p{Cc}\\p{Cs}]{1," + LONGEST_NAME + "}");

    static DecisionLog.Announced announced(
            JsonBody body, Caller caller, List<String> featureSets, DecimalForm decimals) {
        JsonBody decision =
                JsonBody.of(body.fields().get("decision"), "decision").allowOnly("id", "model");
        return new DecisionLog.Announced(
                name("decision.id", decision.required("id")),
                decision.text("model") == null ? null : name("decision.model", decision.required("model")),
                caller.actor(),
                Digest.hex(spelling(body.fields(), MOST_REQUEST_CHARS, "a decision's request")),
                featureSets,
                decimals);
    }

    private static String name(String what, String text) {
        if (!NAME.matcher(text).matches()) {
            throw UserError.invalidParameter(
                    what + " as 1 to " + LONGEST_NAME + " printable characters", UserError.quote(text), "Correct it.");
        }
        return text;
    }

    /** The order of an object's members does not count. */
    private static String spelling(Object json, int mostChars, String what) {
        String text = Json.write(sorted(json));
        if (text.length() > mostChars) {
            throw UserError.tooLarge(what + " of up to " + (mostChars >> 10) + " KB", "a larger one", "Send less.");
        }
        return text;
    }

    private static @Nullable Object sorted(@Nullable Object json) {
        Map<String, @Nullable Object> members = Json.object(json);
        if (members == null) {
            return json instanceof List<?> items
                    ? items.stream()
                            .<@Nullable Object>map(DecisionRoutes::sorted)
                            .toList()
                    : json;
        }
        Map<String, @Nullable Object> ordered = new TreeMap<>();
        members.forEach((name, value) -> ordered.put(name, sorted(value)));
        return ordered;
    }

    @GET
    @RolesAllowed("read")
    public DecisionReader.DecisionPage list(@BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("model", "since", "until", "changed", "limit", "after");
        DecisionReader.Filter filter = new DecisionReader.Filter(
                parameters.text("model"),
                requireNonNullElse(parameters.instant("since"), 0L),
                requireNonNullElse(parameters.instant("until"), Long.MAX_VALUE),
                parameters.flag("changed"));
        return call.services().reads().decisions().list(filter, parameters.text("after"), parameters.limit());
    }

    /** A caller that is limited to some views sees its own decisions on those. */
    @GET
    @Path("/{id}")
    @RolesAllowed({"read", DataAccess.ROLE})
    public DecisionReader.Decision show(@RestPath String id, @BeanParam RouteCall call) {
        call.parameters();
        DataAccess access = call.access();
        return access.services()
                .reads()
                .decisions()
                .show(
                        name("the id", id),
                        decision -> !access.isLimited()
                                || (decision.caller().isSameAs(access.caller().actor())
                                        && Stream.ofNullable(decision.request())
                                                .flatMap(request -> request.requests().stream())
                                                .allMatch(read -> access.allowsView(read.view()))));
    }

    @PUT
    @Path("/{id}/result")
    @RolesAllowed({"read", DataAccess.ROLE})
    public Uni<RecordedResult> addResult(@RestPath String id, @BeanParam RouteCall call) {
        call.parameters();
        Caller caller = call.caller();
        return JsonBody.read(call.context().request()).chain(body -> {
            if (body.fields().isEmpty()) {
                throw JsonBody.wrong("the body", "an object with the model's output, such as {\"score\": 0.93}");
            }
            return call.services()
                    .decisionLog()
                    .addResult(
                            name("the id", id),
                            spelling(body.fields(), MOST_RESULT_CHARS, "a result"),
                            maker -> caller.may(Role.OPERATE) || maker.isSameAs(caller.actor()))
                    .replaceWith(new RecordedResult(id, body.fields()));
        });
    }

    public record RecordedResult(String id, Map<String, @Nullable Object> result) {}
}
