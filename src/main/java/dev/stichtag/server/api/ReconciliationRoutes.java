package dev.stichtag.server.api;

import dev.stichtag.project.Catalog;
import dev.stichtag.reconcile.Differences;
import dev.stichtag.reconcile.Reconciler;
import dev.stichtag.reconcile.Reconciliation;
import dev.stichtag.reconcile.Runs;
import dev.stichtag.server.Services;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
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
    @POST
    @RolesAllowed("operate")
    @APIResponse(responseCode = "202", description = "The run, with its address in Location.")
    public RestResponse<Reconciliation> start(@BeanParam RouteCall call, @Nullable InputStream in) throws IOException {
        JsonBody body = call.body(in, "source", "dry_run", "force");
        Reconciler reconciler = call.services().reconciler();
        String source = body.text("source");
        Reconciler.Order order = new Reconciler.Order(
                body.flag("dry_run"),
                forcedTables(body, call.services().project().catalog()),
                false);
        long id = call.performForId("reconciliation.start", body.fields(), () -> reconciler.start(source, order));
        return RestResponse.ResponseBuilder.accepted(reconciler.runs().show(id))
                .header("Location", "/v1/reconciliations/" + id)
                .build();
    }

    @GET
    @RolesAllowed("read")
    public Runs.RunPage list(@BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("limit", "after");
        return call.services().reconciler().runs().list(parameters.after(), parameters.limit());
    }

    @GET
    @Path("/{id}")
    @RolesAllowed("read")
    public Reconciliation show(@RestPath long id, @BeanParam RouteCall call) {
        call.parameters();
        return call.services().reconciler().runs().show(id);
    }

    @GET
    @Path("/{id}/differences")
    @RolesAllowed("read")
    public Differences.DifferencePage differences(@RestPath long id, @BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("limit", "after");
        Services services = call.services();
        services.reconciler().runs().show(id);
        return new Differences(services.store(), services.definitions())
                .page(id, parameters.after(), parameters.limit());
    }

    /** All for true. */
    private static Set<String> forcedTables(JsonBody body, Catalog catalog) {
        if (!(body.fields().get("force") instanceof List<?>)) {
            return body.flag("force") ? catalog.tables().keySet() : Set.of();
        }
        return body.texts("force").stream()
                .map(name -> catalog.table(name).name())
                .collect(Collectors.toSet());
    }
}
