package dev.stichtag.server.api;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.TableRows;
import dev.stichtag.server.Services;
import dev.stichtag.server.console.RowChanges;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import org.jboss.resteasy.reactive.RestPath;

/** Rows and their history. */
@Path("/v1/tables/{table}/rows")
@RegisterForReflection
public class TableRoutes {
    private static final int KEY_SEGMENT = 4;

    @GET
    @RolesAllowed({"read", DataAccess.ROLE})
    public TableRows.RowPage page(@RestPath String table, @BeanParam RouteCall call) {
        QueryParameters parameters = call.timedParameters("limit", "after");
        return rows(table, call).page(table, parameters.when(), parameters.text("after"), parameters.limit());
    }

    @GET
    @Path("/{key}")
    @RolesAllowed({"read", DataAccess.ROLE})
    public TableRows.OneRow row(@RestPath String table, @BeanParam RouteCall call) {
        return rows(table, call)
                .row(table, call.key(KEY_SEGMENT), call.timedParameters().when());
    }

    @GET
    @Path("/{key}/history")
    @RolesAllowed({"read", DataAccess.ROLE})
    public TableRows.RowHistory history(@RestPath String table, @BeanParam RouteCall call) {
        QueryParameters parameters = call.timedParameters("limit", "after");
        return rows(table, call)
                .history(table, call.key(KEY_SEGMENT), parameters.when(), parameters.after(), parameters.limit());
    }

    @GET
    @Path("/{key}/changes/{event_time}")
    @RolesAllowed({"read", DataAccess.ROLE})
    public RowChanges.ChangePage changes(
            @RestPath String table, @RestPath("event_time") String eventTime, @BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("known_at", "receipt", "limit", "after");
        Services services = call.access().table(table);
        return new RowChanges(services.store(), services.snapshots())
                .at(
                        table,
                        call.key(KEY_SEGMENT),
                        ReadTime.instant("event_time", eventTime),
                        parameters.when(),
                        parameters.after(),
                        parameters.limit());
    }

    private static TableRows rows(String table, RouteCall call) {
        return call.access().table(table).reads().rows();
    }
}
