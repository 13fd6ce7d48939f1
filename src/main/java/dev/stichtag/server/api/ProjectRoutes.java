package dev.stichtag.server.api;

import dev.stichtag.server.console.ProjectOutline;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import org.jboss.resteasy.reactive.RestPath;

/** The tables and views in force, and what a receipt holds. */
@Path("/v1")
@RegisterForReflection
public class ProjectRoutes {
    @GET
    @Path("/project")
    @RolesAllowed({"read", DataAccess.ROLE})
    public ProjectOutline.Outline project(@BeanParam RouteCall call) {
        DataAccess access = call.access();
        return outline(call)
                .project(call.parameters("known_at", "receipt").when(), access::allowsTable, access::allowsView);
    }

    @GET
    @Path("/project/files")
    @RolesAllowed("read")
    public ProjectOutline.ProjectFiles files(@BeanParam RouteCall call) {
        call.parameters();
        return outline(call).files(call.services().project());
    }

    @GET
    @Path("/receipts/{receipt}")
    @RolesAllowed("read")
    public ProjectOutline.ReceiptContent receipt(@RestPath String receipt, @BeanParam RouteCall call) {
        call.parameters();
        return outline(call).receipt(receipt);
    }

    private static ProjectOutline outline(RouteCall call) {
        return new ProjectOutline(call.services().snapshots());
    }
}
