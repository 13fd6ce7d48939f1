package dev.stichtag.api;

import dev.stichtag.change.Json;
import dev.stichtag.change.RecordLines;
import dev.stichtag.ingest.Tally;
import dev.stichtag.ingest.Writer;
import dev.stichtag.pod.Host;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Changes pushed over HTTP. */
@Path("/v1/changes")
@Produces(MediaType.APPLICATION_JSON)
public class ChangeRoutes {
    static final long MAX_BYTES = 256 << 20;

    private final Host host;

    /** Each push holds a batch in memory, and a connection of the store. */
    private final Semaphore pushes = new Semaphore(3, true);

    ChangeRoutes(Host host) {
        this.host = host;
    }

    @POST
    public String push(
            @Context UriInfo uri, @HeaderParam("Content-Length") @Nullable Long length, @Nullable InputStream body)
            throws IOException {
        Query.of(uri);
        if (length != null && length > MAX_BYTES) {
            throw Body.tooLarge("a body of up to " + (MAX_BYTES >> 20) + " MB");
        }
        Writer writer = host.pod().writer();
        RecordLines lines = new RecordLines(body == null ? InputStream.nullInputStream() : body, MAX_BYTES);
        Tally tally = new Tally();
        pushes.acquireUninterruptibly();
        try {
            for (List<byte[]> batch = lines.nextLines(); !batch.isEmpty(); batch = lines.nextLines()) {
                tally.add(writer.push(batch.stream().map(RecordLines::record).toList()));
            }
        } finally {
            pushes.release();
        }
        return Json.write(tally.toJson());
    }
}
