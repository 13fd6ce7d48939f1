package dev.stichtag.api;

import dev.stichtag.access.Role;
import dev.stichtag.change.Fields;
import dev.stichtag.change.Json;
import dev.stichtag.change.Micros;
import dev.stichtag.feature.When;
import dev.stichtag.pod.Host;
import dev.stichtag.project.Source;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A source's watermark, epochs and transactions. */
@Path("/v1/sources/{source}")
@Produces(MediaType.APPLICATION_JSON)
public class SourceRoutes {
    private final Host host;

    SourceRoutes(Host host) {
        this.host = host;
    }

    @POST
    @Path("/watermark")
    public String vouch(
            @PathParam("source") String name,
            @Context UriInfo uri,
            @Context RoutingContext context,
            @Nullable InputStream in)
            throws IOException {
        Query.of(uri);
        Body body = Body.read(in).allowOnly("through", "force", "reason");
        Source source = host.pod().project().source(name);
        String through = body.text("through");
        Long throughMicros = through == null ? null : When.instant("through", through);
        String forced = body.flag("force") ? body.required("reason") : null;
        if (forced != null) {
            Gate.caller(context).require(List.of(Role.OPERATE));
        }
        return perform(
                context,
                forced == null ? "watermark.move" : "watermark.force",
                source,
                body,
                () -> host.pod()
                        .watermarks()
                        .vouch(source, throughMicros, forced)
                        .toJson());
    }

    @POST
    @Path("/epochs")
    public String startEpoch(
            @PathParam("source") String name,
            @Context UriInfo uri,
            @Context RoutingContext context,
            @Nullable InputStream in)
            throws IOException {
        Query.of(uri);
        Body body = Body.read(in).allowOnly("start");
        long start = When.instant("start", body.required("start"));
        Source source = host.pod().project().source(name);
        return perform(
                context,
                "epoch.start",
                source,
                body,
                () -> Fields.of("start", Micros.text(start))
                        .and("released", host.pod().releases().startEpoch(source, start)));
    }

    private String perform(RoutingContext context, String action, Source source, Body body, Supplier<Fields> work) {
        Fields request = Fields.of("source", source.name()).and(body.fields());
        Fields outcome = host.pod().actions().perform(Gate.caller(context), action, request, work);
        return Json.write(Fields.of("source", source.name()).and(outcome));
    }

    @GET
    @Path("/transactions/{id}")
    public String effects(@PathParam("source") String name, @PathParam("id") String id, @Context UriInfo uri) {
        Query query = Query.of(uri, "known_at", "receipt", "limit", "after");
        return Json.write(host.pod()
                .reads()
                .effects()
                .of(host.pod().project().source(name).name(), id, query.when(), query.after(), query.limit()));
    }
}
