package dev.stichtag.server.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.lineage.TransactionImpact;
import dev.stichtag.feature.window.WindowAnswers;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.ingest.capture.CaptureStatus;
import dev.stichtag.project.Source;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Caller;
import dev.stichtag.server.access.Role;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** A source's watermark, epochs, snapshots and transactions. */
@Path("/v1/sources/{source}")
@RegisterForReflection
public class SourceRoutes {
    public record SourceWatermark(
            String source, @JsonUnwrapped Watermarks.State state) {}

    public record SourceEpoch(String source, @JsonUnwrapped Epoch epoch) {}

    public record Epoch(Instant start, long released) {}

    @POST
    @Path("/watermark")
    @RolesAllowed({"ingest", "operate"})
    public SourceWatermark vouch(@RestPath("source") String name, @BeanParam RouteCall call, @Nullable InputStream in)
            throws IOException {
        JsonBody body = call.body(in, "through", "force", "reason");
        Source source = call.services().project().source(name);
        String through = body.text("through");
        Long throughMicros = through == null ? null : ReadTime.instant("through", through);
        String forced = body.flag("force") ? body.required("reason") : null;
        Caller caller = call.caller();
        if (forced != null && !caller.may(Role.OPERATE)) {
            throw caller.lacks(List.of("operate"));
        }
        Supplier<Watermarks.State> vouching = () -> call.services().watermarks().vouch(source, throughMicros, forced);
        String action = forced == null ? "watermark.move" : "watermark.force";
        return new SourceWatermark(source.name(), perform(call, action, source, body, vouching));
    }

    @POST
    @Path("/epochs")
    @RolesAllowed("operate")
    public SourceEpoch startEpoch(@RestPath("source") String name, @BeanParam RouteCall call, @Nullable InputStream in)
            throws IOException {
        JsonBody body = call.body(in, "start");
        long start = ReadTime.instant("start", body.required("start"));
        Source source = call.services().project().source(name);
        Supplier<Epoch> starting = () -> new Epoch(
                Micros.instant(start), call.services().quarantineReplay().startEpoch(source, start));
        return new SourceEpoch(source.name(), perform(call, "epoch.start", source, body, starting));
    }

    @POST
    @Path("/snapshots")
    @RolesAllowed("operate")
    public CaptureStatus snapshot(@RestPath("source") String name, @BeanParam RouteCall call, @Nullable InputStream in)
            throws IOException {
        JsonBody body = call.body(in, "reason");
        Source source = call.services().project().source(name);
        return perform(call, "capture.snapshot", source, body, call.services().capture(source)::snapshotAnew);
    }

    private static <T extends Record> T perform(
            RouteCall call, String action, Source source, JsonBody body, Supplier<T> work) {
        Fields request = Fields.of("source", source.name()).and(body.fields());
        return call.perform(action, request, work);
    }

    @GET
    @Path("/transactions/{id}")
    @RolesAllowed("read")
    public TransactionImpact.Impact transaction(
            @RestPath("source") String name, @RestPath String id, @BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("known_at", "receipt", "limit", "after");
        Services services = call.services();
        String source = services.project().source(name).name();
        return services.reads()
                .transactionImpact()
                .of(source, id, parameters.when(), parameters.after(), parameters.limit());
    }

    @GET
    @Path("/transactions/{id}/windows")
    @RolesAllowed("read")
    public WindowAnswers.RevisedWindows windows(
            @RestPath("source") String name, @RestPath String id, @BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("known_at", "receipt");
        Services services = call.services();
        return services.reads()
                .windows()
                .revisedBy(services.project().source(name).name(), id, parameters.when());
    }
}
