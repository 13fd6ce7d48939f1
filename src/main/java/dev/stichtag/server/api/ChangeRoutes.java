package dev.stichtag.server.api;

import dev.stichtag.ingest.OutcomeCounts;
import dev.stichtag.ingest.kafka.PushedPartitions;
import dev.stichtag.project.Source;
import dev.stichtag.server.Services;
import dev.stichtag.source.debezium.CloudEvents;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.RecordLines;
import io.quarkus.runtime.annotations.RegisterForReflection;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.HttpHeaders;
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
@RegisterForReflection
public class ChangeRoutes {
    static final long MAX_BYTES = 256 << 20;

    /** Each push holds a batch in memory, and a connection of the store. */
    private final Semaphore pushes = new Semaphore(3, true);

    @POST
    @RolesAllowed("ingest")
    public OutcomeCounts push(
            @BeanParam RouteCall call,
            @Context HttpHeaders headers,
            @HeaderParam("Content-Length") @Nullable Long length,
            @Nullable InputStream body)
            throws IOException {
        call.parameters();
        if (length != null && length > MAX_BYTES) {
            throw JsonBody.tooLarge("a body of up to " + (MAX_BYTES >> 20) + " MB");
        }
        InputStream in = body == null ? InputStream.nullInputStream() : body;
        boolean binary = CloudEvents.KAFKA_TYPE.equals(headers.getHeaderString("ce-type"));
        boolean structured = String.valueOf(headers.getHeaderString(HttpHeaders.CONTENT_TYPE))
                .toLowerCase(Locale.ROOT)
                .startsWith("application/cloudevents");
        Services services = call.services();
        OutcomeCounts counts = OutcomeCounts.NONE;
        pushes.acquireUninterruptibly();
        try {
            if (binary || structured) {
                InputRecord record = event(services, binary ? attributes(headers) : null, in);
                PushedPartitions pushedPartitions = call.lifecycle().pushedPartitions();
                counts = counts.plus(
                        pushedPartitions == null
                                ? services.writer().push(List.of(record))
                                : pushedPartitions.accept(record));
            } else {
                RecordLines lines = new RecordLines(in, MAX_BYTES);
                for (List<byte[]> batch = lines.nextLines(); !batch.isEmpty(); batch = lines.nextLines()) {
                    counts = counts.plus(services.writer()
                            .push(batch.stream().map(RecordLines::record).toList()));
                }
            }
        } finally {
            pushes.release();
        }
        return counts;
    }

    /** @param attributes null if they are in the body */
    private static InputRecord event(Services services, @Nullable Map<String, String> attributes, InputStream in)
            throws IOException {
        byte[] body = in.readNBytes(RecordLines.MAX_LINE_BYTES + 1);
        if (body.length > RecordLines.MAX_LINE_BYTES) {
            throw JsonBody.tooLarge("an event of up to " + (RecordLines.MAX_LINE_BYTES >> 20) + " MB");
        }
        List<ConnectorSettings> sources =
                services.project().sources().values().stream().map(Source::wire).toList();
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
