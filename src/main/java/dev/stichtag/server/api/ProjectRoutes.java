package dev.stichtag.server.api;

import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.console.ProjectOutline;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import org.jboss.resteasy.reactive.RestPath;

/** The tables and views in force, and what a receipt holds. */
@Path("/v1")
@RegisterForReflection
public class ProjectRoutes {
    private final Lifecycle lifecycle;

    ProjectRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @GET
    @Path("/project")
    @RolesAllowed({"read", DataAccess.ROLE})
    public ProjectOutline.Outline project(@Context UriInfo uri, @Context RoutingContext context) {
        DataAccess access = DataAccess.of(context, lifecycle);
        return outline()
                .project(
                        QueryParameters.of(uri, "known_at", "receipt").when(), access::allowsTable, access::allowsView);
    }

    @GET
    @Path("/project/files")
    @RolesAllowed("read")
    public ProjectOutline.ProjectFiles files(@Context UriInfo uri) {
        QueryParameters.of(uri);
        return outline().files(lifecycle.services().project());
    }

    @GET
    @Path("/receipts/{receipt}")
    @RolesAllowed("read")
    public ProjectOutline.ReceiptContent receipt(@RestPath String receipt, @Context UriInfo uri) {
        QueryParameters.of(uri);
        return outline().receipt(receipt);
    }

    private ProjectOutline outline() {
        return new ProjectOutline(lifecycle.services().snapshots());
    }
}
