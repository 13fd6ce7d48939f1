package dev.stichtag.server.api;

import dev.stichtag.history.StoredTable;
import dev.stichtag.ingest.imports.HistoryImport;
import dev.stichtag.ingest.imports.ImportOptions;
import dev.stichtag.server.Services;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.StreamingOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.function.LongConsumer;
import org.jboss.logging.Logger;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** Imports a history file. It is checked before the status goes out, and JSON lines then tell how far it is stored. */
@Path("/v1/tables/{table}/imports")
@RegisterForReflection
public class ImportRoutes {
    private static final String NDJSON = "application/x-ndjson";

    private final Semaphore running = new Semaphore(1);

    @POST
    @RolesAllowed("operate")
    public Response create(@RestPath("table") String name, @BeanParam RouteCall call, @Nullable InputStream body)
            throws IOException {
        QueryParameters parameters = call.parameters(
                "valid_from",
                "valid_to",
                "inclusive",
                "column",
                "unknown",
                "escapes",
                "zone",
                "date_order",
                "decimal_mark",
                "encoding",
                "dry_run");
        ImportOptions options = new ImportOptions(
                Objects.requireNonNullElse(parameters.text("valid_from"), "valid_from"),
                Objects.requireNonNullElse(parameters.text("valid_to"), "valid_to"),
                parameters.choice("inclusive", ImportOptions.Inclusive.class),
                parameters.pairs("column", "<table's column>=<file's column>", "amount=betrag"),
                parameters.list("unknown"),
                parameters.choice("escapes", ImportOptions.Escapes.class),
                Upload.readOptions(parameters));
        boolean dryRun = parameters.flag("dry_run");
        Services services = call.services();
        StoredTable table = services.catalog().table(name);
        Upload upload = new Upload(running, "one import at a time on a pod", "a second");
        try {
            java.nio.file.Path file = upload.spool(call.context().request(), body);
            HistoryImport work =
                    new HistoryImport(services.store(), services.writer(), services.project(), table, file, options);
            HistoryImport.Summary checked = work.check();
            if (dryRun) {
                upload.close();
                return Response.ok(Json.write(Fields.of("result", checked)) + "\n", NDJSON)
                        .build();
            }
            Fields request = Fields.of("table", table.name()).and("sha256", upload.sha256());
            call.uri()
                    .getQueryParameters()
                    .forEach((parameter, values) -> request.put(parameter, String.join(",", values)));
            StreamingOutput output = out -> {
                LongConsumer progress =
                        done -> tell(out, Fields.of("done", done).and("rows", checked.rows()));
                Fields last;
                try (upload) {
                    last = Fields.of("result", call.perform("table.import", request, () -> work.store(progress)));
                } catch (RuntimeException e) {
                    last = Fields.of("problem", Problems.describe(e));
                }
                tell(out, last);
            };
            return Response.ok(output, NDJSON).build();
        } catch (RuntimeException | IOException e) {
            upload.close();
            throw e;
        }
    }

    /** The import goes on without its caller, so that no file is left half stored. */
    private static void tell(OutputStream out, Fields line) {
        try {
            RowLines.line(out, line);
            out.flush();
        } catch (IOException | UncheckedIOException e) {
            Logger.getLogger(ImportRoutes.class).debug("The caller of an import has gone", e);
        }
    }
}
