package dev.stichtag.server.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.lineage.TransactionImpact;
import dev.stichtag.feature.window.WindowAnswers;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.ingest.capture.CaptureStatus;
import dev.stichtag.project.Source;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Caller;
import dev.stichtag.server.access.Role;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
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
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** A source's watermark, epochs, snapshots and transactions. */
@Path("/v1/sources/{source}")
@RegisterForReflection
public class SourceRoutes {
    private final Lifecycle lifecycle;

    public record SourceWatermark(
            String source, @JsonUnwrapped Watermarks.State state) {}

    public record SourceEpoch(String source, @JsonUnwrapped Epoch epoch) {}

    public record Epoch(Instant start, long released) {}

    SourceRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @POST
    @Path("/watermark")
    @RolesAllowed({"ingest", "operate"})
    public SourceWatermark vouch(
            @RestPath("source") String name,
            @Context UriInfo uri,
            @Context RoutingContext context,
            @Nullable InputStream in)
            throws IOException {
        QueryParameters.of(uri);
        JsonBody body = JsonBody.read(in).allowOnly("through", "force", "reason");
        Source source = lifecycle.services().project().source(name);
        String through = body.text("through");
        Long throughMicros = through == null ? null : ReadTime.instant("through", through);
        String forced = body.flag("force") ? body.required("reason") : null;
        Caller caller = Authentication.caller(context);
        if (forced != null && !caller.may(Role.OPERATE)) {
            throw caller.lacks(List.of("operate"));
        }
        Supplier<Watermarks.State> vouching =
                () -> lifecycle.services().watermarks().vouch(source, throughMicros, forced);
        String action = forced == null ? "watermark.move" : "watermark.force";
        return new SourceWatermark(source.name(), perform(context, action, source, body, vouching));
    }

    @POST
    @Path("/epochs")
    @RolesAllowed("operate")
    public SourceEpoch startEpoch(
            @RestPath("source") String name,
            @Context UriInfo uri,
            @Context RoutingContext context,
            @Nullable InputStream in)
            throws IOException {
        QueryParameters.of(uri);
        JsonBody body = JsonBody.read(in).allowOnly("start");
        long start = ReadTime.instant("start", body.required("start"));
        Source source = lifecycle.services().project().source(name);
        Supplier<Epoch> starting = () -> new Epoch(
                Micros.instant(start), lifecycle.services().quarantineReplay().startEpoch(source, start));
        return new SourceEpoch(source.name(), perform(context, "epoch.start", source, body, starting));
    }

    @POST
    @Path("/snapshots")
    @RolesAllowed("operate")
    public CaptureStatus snapshot(
            @RestPath("source") String name,
            @Context UriInfo uri,
            @Context RoutingContext context,
            @Nullable InputStream in)
            throws IOException {
        QueryParameters.of(uri);
        JsonBody body = JsonBody.read(in).allowOnly("reason");
        Source source = lifecycle.services().project().source(name);
        return perform(
                context, "capture.snapshot", source, body, lifecycle.services().capture(source)::snapshotAnew);
    }

    private <T extends Record> T perform(
            RoutingContext context, String action, Source source, JsonBody body, Supplier<T> work) {
        Fields request = Fields.of("source", source.name()).and(body.fields());
        return lifecycle.services().actions().perform(Authentication.caller(context), action, request, work);
    }

    @GET
    @Path("/transactions/{id}")
    @RolesAllowed("read")
    public TransactionImpact.Impact transaction(
            @RestPath("source") String name, @RestPath String id, @Context UriInfo uri) {
        QueryParameters parameters = QueryParameters.of(uri, "known_at", "receipt", "limit", "after");
        Services services = lifecycle.services();
        String source = services.project().source(name).name();
        return services.reads()
                .transactionImpact()
                .of(source, id, parameters.when(), parameters.after(), parameters.limit());
    }

    @GET
    @Path("/transactions/{id}/windows")
    @RolesAllowed("read")
    public WindowAnswers.RevisedWindows windows(
            @RestPath("source") String name, @RestPath String id, @Context UriInfo uri) {
        QueryParameters parameters = QueryParameters.of(uri, "known_at", "receipt");
        Services services = lifecycle.services();
        return services.reads()
                .windows()
                .revisedBy(services.project().source(name).name(), id, parameters.when());
    }
}
