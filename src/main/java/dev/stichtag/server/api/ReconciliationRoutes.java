package dev.stichtag.server.api;

import dev.stichtag.project.Catalog;
import dev.stichtag.reconcile.Differences;
import dev.stichtag.reconcile.Reconciler;
import dev.stichtag.reconcile.Reconciliation;
import dev.stichtag.reconcile.Runs;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Services;
import dev.stichtag.server.access.Actions;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** Reconciliation runs and their differences. */
@Path("/v1/reconciliations")
@Produces(MediaType.APPLICATION_JSON)
@RegisterForReflection
public class ReconciliationRoutes {
    private final Lifecycle lifecycle;

    ReconciliationRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @POST
    @RolesAllowed("operate")
    @APIResponse(responseCode = "202", description = "The run, with its address in Location.")
    public RestResponse<Reconciliation> start(
            @Context UriInfo uri, @Context RoutingContext context, @Nullable InputStream in) throws IOException {
        QueryParameters.of(uri);
        JsonBody body = JsonBody.read(in).allowOnly("source", "dry_run", "force");
        Reconciler reconciler = lifecycle.services().reconciler();
        String source = body.text("source");
        Reconciler.Order order = new Reconciler.Order(body.flag("dry_run"), forcedTables(body), false);
        Actions actions = lifecycle.services().actions();
        long id = actions.performForId(
                Authentication.caller(context),
                "reconciliation.start",
                body.fields(),
                () -> reconciler.start(source, order));
        return RestResponse.ResponseBuilder.accepted(reconciler.runs().show(id))
                .header("Location", "/v1/reconciliations/" + id)
                .build();
    }

    @GET
    @RolesAllowed("read")
    public Runs.RunPage list(@Context UriInfo uri) {
        QueryParameters parameters = QueryParameters.of(uri, "limit", "after");
        return lifecycle.services().reconciler().runs().list(parameters.after(), parameters.limit());
    }

    @GET
    @Path("/{id}")
    @RolesAllowed("read")
    public Reconciliation show(@RestPath long id, @Context UriInfo uri) {
        QueryParameters.of(uri);
        return lifecycle.services().reconciler().runs().show(id);
    }

    @GET
    @Path("/{id}/differences")
    @RolesAllowed("read")
    public Differences.DifferencePage differences(@RestPath long id, @Context UriInfo uri) {
        QueryParameters parameters = QueryParameters.of(uri, "limit", "after");
        Services services = lifecycle.services();
        services.reconciler().runs().show(id);
        return new Differences(services.store(), services.definitions())
                .page(id, parameters.after(), parameters.limit());
    }

    /** All for true. */
    private Set<String> forcedTables(JsonBody body) {
        Catalog catalog = lifecycle.services().project().catalog();
        if (!(body.fields().get("force") instanceof List<?>)) {
            return body.flag("force") ? catalog.tables().keySet() : Set.of();
        }
        return body.texts("force").stream()
                .map(name -> catalog.table(name).name())
                .collect(Collectors.toSet());
    }
}
