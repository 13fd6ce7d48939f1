package dev.stichtag.api;

import dev.stichtag.change.CloudEvents;
import dev.stichtag.change.InputRecord;
import dev.stichtag.change.Json;
import dev.stichtag.change.RecordLines;
import dev.stichtag.change.WireSettings;
import dev.stichtag.ingest.Relay;
import dev.stichtag.ingest.Tally;
import dev.stichtag.pod.Host;
import dev.stichtag.pod.Pod;
import dev.stichtag.project.Source;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Changes pushed over HTTP, as JSON lines or as one CloudEvent. */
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
            @Context UriInfo uri,
            @Context HttpHeaders headers,
            @HeaderParam("Content-Length") @Nullable Long length,
            @Nullable InputStream body)
            throws IOException {
        Query.of(uri);
        if (length != null && length > MAX_BYTES) {
            throw Body.tooLarge("a body of up to " + (MAX_BYTES >> 20) + " MB");
        }
        InputStream in = body == null ? InputStream.nullInputStream() : body;
        boolean binary = CloudEvents.KAFKA_TYPE.equals(headers.getHeaderString("ce-type"));
        boolean structured = String.valueOf(headers.getHeaderString(HttpHeaders.CONTENT_TYPE))
                .toLowerCase(Locale.ROOT)
                .startsWith("application/cloudevents");
        Pod pod = host.pod();
        Tally tally = new Tally();
        pushes.acquireUninterruptibly();
        try {
            if (binary || structured) {
                InputRecord record = event(pod, binary ? attributes(headers) : null, in);
                Relay relay = host.relay();
                tally.add(relay == null ? pod.writer().push(List.of(record)) : relay.accept(record));
            } else {
                RecordLines lines = new RecordLines(in, MAX_BYTES);
                for (List<byte[]> batch = lines.nextLines(); !batch.isEmpty(); batch = lines.nextLines()) {
                    tally.add(pod.writer()
                            .push(batch.stream().map(RecordLines::record).toList()));
                }
            }
        } finally {
            pushes.release();
        }
        return Json.write(tally.toJson());
    }

    /** @param attributes null if they are in the body */
    private static InputRecord event(Pod pod, @Nullable Map<String, String> attributes, InputStream in)
            throws IOException {
        byte[] body = in.readNBytes(RecordLines.MAX_LINE_BYTES + 1);
        if (body.length > RecordLines.MAX_LINE_BYTES) {
            throw Body.tooLarge("an event of up to " + (RecordLines.MAX_LINE_BYTES >> 20) + " MB");
        }
        List<WireSettings> sources =
                pod.project().sources().values().stream().map(Source::wire).toList();
        return attributes == null
                ? CloudEvents.structured(body, sources)
                : CloudEvents.binary(attributes, body, sources);
    }

    private static Map<String, String> attributes(HttpHeaders headers) {
        Map<String, String> attributes = new HashMap<>();
        headers.getRequestHeaders().forEach((name, values) -> {
            String lower = name.toLowerCase(Locale.ROOT);
            if (lower.startsWith("ce-")) {
                attributes.put(lower.substring("ce-".length()), values.get(0));
            }
        });
        return attributes;
    }
}
