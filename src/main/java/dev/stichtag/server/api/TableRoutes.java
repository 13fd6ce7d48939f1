package dev.stichtag.server.api;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.TableRows;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Services;
import dev.stichtag.server.console.RowChanges;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import org.jboss.resteasy.reactive.RestPath;

/** Rows and their history. */
@Path("/v1/tables/{table}/rows")
@RegisterForReflection
public class TableRoutes {
    private static final int KEY_SEGMENT = 4;

    private final Lifecycle lifecycle;

    TableRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @GET
    @RolesAllowed({"read", DataAccess.ROLE})
    public TableRows.RowPage page(@RestPath String table, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters parameters = QueryParameters.timed(uri, "limit", "after");
        return rows(table, context).page(table, parameters.when(), parameters.text("after"), parameters.limit());
    }

    @GET
    @Path("/{key}")
    @RolesAllowed({"read", DataAccess.ROLE})
    public TableRows.OneRow row(@RestPath String table, @Context UriInfo uri, @Context RoutingContext context) {
        return rows(table, context)
                .row(
                        table,
                        QueryParameters.key(KEY_SEGMENT, context),
                        QueryParameters.timed(uri).when());
    }

    @GET
    @Path("/{key}/history")
    @RolesAllowed({"read", DataAccess.ROLE})
    public TableRows.RowHistory history(@RestPath String table, @Context UriInfo uri, @Context RoutingContext context) {
        QueryParameters parameters = QueryParameters.timed(uri, "limit", "after");
        return rows(table, context)
                .history(
                        table,
                        QueryParameters.key(KEY_SEGMENT, context),
                        parameters.when(),
                        parameters.after(),
                        parameters.limit());
    }

    @GET
    @Path("/{key}/changes/{event_time}")
    @RolesAllowed({"read", DataAccess.ROLE})
    public RowChanges.ChangePage changes(
            @RestPath String table,
            @RestPath("event_time") String eventTime,
            @Context UriInfo uri,
            @Context RoutingContext context) {
        QueryParameters parameters = QueryParameters.of(uri, "known_at", "receipt", "limit", "after");
        Services services = DataAccess.of(context, lifecycle).table(table);
        return new RowChanges(services.store(), services.snapshots())
                .at(
                        table,
                        QueryParameters.key(KEY_SEGMENT, context),
                        ReadTime.instant("event_time", eventTime),
                        parameters.when(),
                        parameters.after(),
                        parameters.limit());
    }

    private TableRows rows(String table, RoutingContext context) {
        return DataAccess.of(context, lifecycle).table(table).reads().rows();
    }
}
