package dev.stichtag.server.api;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Redaction;
import dev.stichtag.history.erasure.ErasureExport;
import dev.stichtag.history.erasure.ErasurePlan;
import dev.stichtag.history.erasure.Erasures;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Caller;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Keys;
import dev.stichtag.value.UserError;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** Erasures. A subject's key goes on no record, so neither does it into that of the actions. */
@Path("/v1/erasures")
@RegisterForReflection
public class ErasureRoutes {
    /**
     * An erasure that was asked for, or with no id what a dry run has found.
     *
     * @param records how many will change, by table
     * @param rows the first of each table
     * @param features those that read what will be erased, as view:feature
     * @param hold one that it waits for
     */
    public record ErasureOutlook(
            @Nullable Long id,
            String state,
            Map<String, Long> records,
            List<ErasurePlan.ErasedRow> rows,
            List<String> features,
            @Nullable Long hold) {}

    public record ErasureSecret(String secret) {}

    @POST
    @RolesAllowed("erase")
    public ErasureOutlook erase(@BeanParam RouteCall call, @Nullable InputStream in) throws IOException {
        JsonBody body = call.body(in, "subject", "key", "reason", "dry_run");
        String reason = body.flag("dry_run") ? null : body.note("reason");
        Services services = call.services();
        Erasures erasures = services.erasure().erasures();
        Erasures.Planned planned = erasures.plan(body.required("subject"), body.key("key"));
        ErasurePlan plan = planned.plan();
        List<String> features =
                Redaction.featuresReading(services.definitions().serving(), plan.columns(), plan.wholeTables());
        Caller caller = call.caller();
        Fields request = Fields.of("subject", planned.subject()).and("reason", reason);
        Long id = reason == null
                ? null
                : call.performForId("erasure.request", request, () -> erasures.request(planned, reason, caller.name()));
        return new ErasureOutlook(
                id, planned.hold() == null ? "planned" : "held", plan.records(), plan.rows(), features, planned.hold());
    }

    @GET
    @RolesAllowed({"read", "erase"})
    public Erasures.ErasurePage list(@BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("subject", "key", "limit", "after");
        Erasures erasures = call.services().erasure().erasures();
        String subject = parameters.text("subject");
        String key = parameters.text("key");
        if ((subject == null) != (key == null)) {
            throw UserError.invalidParameter("both subject and key, or neither", "one of them", "Add the other.");
        }
        return subject == null || key == null
                ? erasures.list(parameters.after(), parameters.limit())
                : erasures.list(subject, Keys.split(key), parameters.after(), parameters.limit());
    }

    @GET
    @Path("/{id}")
    @RolesAllowed({"read", "erase"})
    public Erasures.Erasure show(@RestPath long id, @BeanParam RouteCall call) {
        call.parameters();
        return call.services().erasure().erasures().show(id);
    }

    @GET
    @Path("/secret")
    @RolesAllowed("erase")
    public ErasureSecret secret(@BeanParam RouteCall call) {
        call.parameters();
        return new ErasureSecret(call.services().erasure().export().secret());
    }

    @POST
    @Path("/apply")
    @RolesAllowed("erase")
    public ErasureExport.Applied apply(@BeanParam RouteCall call, @Nullable InputStream in) throws IOException {
        JsonBody body = call.body(in, "secret", "erasures", "holds");
        byte[] secret = hex(body, "secret", 32);
        List<ErasureExport.Entry> entries = new ArrayList<>();
        for (String list : List.of("erasures", "holds")) {
            List<?> items = body.list(list);
            IntStream.range(0, items.size())
                    .forEach(i ->
                            entries.add(entry(JsonBody.of(items.get(i), list + "[" + i + "]"), list.equals("holds"))));
        }
        ErasureExport export = call.services().erasure().export();
        Fields request = Fields.of("entries", entries.size());
        return call.perform("erasure.apply", request, () -> export.apply(secret, entries));
    }

    private static ErasureExport.Entry entry(JsonBody item, boolean hold) {
        String table = hold ? item.text("table") : null;
        String time = hold ? "placed" : "requested";
        return new ErasureExport.Entry(
                hold,
                table == null ? item.required("subject") : null,
                table == null ? hex(item, "key_hash", 16) : null,
                table,
                item.note("reason"),
                item.note("caller"),
                ReadTime.instant(item.path() + time, item.required(time)));
    }

    private static byte[] hex(JsonBody body, String name, int bytes) {
        if (!body.required(name).matches("\\p{XDigit}{" + 2 * bytes + "}")) {
            throw JsonBody.wrong(body.path() + name, 2 * bytes + " hexadecimal digits");
        }
        return HexFormat.of().parseHex(body.required(name));
    }
}
