package dev.stichtag.server.api;

import dev.stichtag.feature.export.VersionExport;
import dev.stichtag.value.Fields;
import dev.stichtag.value.UserError;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.StreamingOutput;
import java.io.BufferedOutputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.Semaphore;
import org.jboss.resteasy.reactive.RestPath;

/** A table's versions, for a lakehouse. */
@Path("/v1/tables/{table}/versions")
@RegisterForReflection
public class ExportRoutes {
    private final Semaphore running = new Semaphore(2);

    /** JSON lines: a head, an array of texts for each version, and an end or a problem. */
    @GET
    @Produces("application/x-ndjson")
    @RolesAllowed({"read", DataAccess.ROLE})
    public StreamingOutput versions(@RestPath String table, @BeanParam RouteCall call) {
        QueryParameters parameters = call.parameters("receipt", "cursor");
        VersionExport.Run run =
                call.access().table(table).reads().export().open(table, parameters.when(), parameters.text("cursor"));
        VersionExport.Head head = run.head();
        return response -> {
            OutputStream out = new BufferedOutputStream(response, 1 << 16);
            boolean admitted = running.tryAcquire();
            try {
                if (!admitted) {
                    throw UserError.unavailable(
                            "busy", "at most two exports at once on a pod", "a third", "Try again when one has ended.");
                }
                RowLines.line(out, head);
                run.forEachLine(line -> RowLines.line(out, line));
                RowLines.line(out, Fields.of("end", true));
            } catch (UncheckedIOException gone) {
                throw gone.getCause();
            } catch (RuntimeException failure) {
                RowLines.line(out, Fields.of("problem", Problems.describe(failure)));
            } finally {
                running.release(admitted ? 1 : 0);
            }
            out.flush();
        };
    }
}
