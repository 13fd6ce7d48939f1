package dev.stichtag.api;

import dev.stichtag.change.Fields;
import dev.stichtag.change.Refusal;
import dev.stichtag.change.Words;
import dev.stichtag.feature.Receipt;
import dev.stichtag.pod.Host;
import dev.stichtag.tabular.FileFormat;
import dev.stichtag.tabular.ReadOptions;
import dev.stichtag.tabular.TableWriter;
import dev.stichtag.training.Recipe;
import dev.stichtag.training.TrainingSet;
import dev.stichtag.training.TrainingSets;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.StreamingOutput;
import jakarta.ws.rs.core.UriInfo;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Training sets. The labels are spooled to a file, since Parquet is read from its end and a CSV is read twice. */
@Path("/v1/training-sets")
public class TrainingRoutes {
    static final String RECEIPT = "Stichtag-Receipt";
    static final long MAX_BYTES = 2L << 30;

    private final Host host;

    /** Each set holds a chunk of labels and a row group in memory, and two connections of the store. */
    private final Semaphore running = new Semaphore(2);

    enum Format {
        CSV("text/csv; charset=UTF-8"),
        PARQUET("application/vnd.apache.parquet"),
        /** A head, an array for each row, and an end that tells whether the set is whole. */
        NDJSON("application/x-ndjson");

        private final String mediaType;

        Format(String mediaType) {
            this.mediaType = mediaType;
        }
    }

    TrainingRoutes(Host host) {
        this.host = host;
    }

    @POST
    public Response create(@Context UriInfo uri, @Context HttpServerRequest request, @Nullable InputStream body)
            throws IOException {
        Query query = Query.of(
                uri,
                "features",
                "entity",
                "request",
                "exclude",
                "time",
                "known_at",
                "zone",
                "date_order",
                "format",
                "receipt");
        Recipe recipe = recipe(query);
        Format asked = query.choice("format", Format.class);
        TrainingSets trainingSets = host.pod().reads().trainingSets();
        Deque<AutoCloseable> held = new ArrayDeque<>();
        try {
            if (!running.tryAcquire()) {
                throw new Refusal(
                        Refusal.Kind.UNAVAILABLE,
                        "busy",
                        "at most two training sets at once on a pod",
                        "a third",
                        "Try again when one has ended.");
            }
            held.push(running::release);
            java.nio.file.Path labels = Files.createTempFile("stichtag-labels-", "");
            held.push(() -> Files.deleteIfExists(labels));
            spool(request, body == null ? InputStream.nullInputStream() : body, labels);
            TrainingSet set = trainingSets.open(labels, recipe);
            held.push(set);
            Format format = asked != null
                    ? asked
                    : Words.parse(Format.class, set.labelFormat().name());
            // A feature that fails mostly does so at once, while the status can still say it.
            List<List<@Nullable String>> first = set.next();
            StreamingOutput output = out -> stream(set, first, format, out, request, held);
            return Response.ok(output, format.mediaType)
                    .header(RECEIPT, set.receipt().toString())
                    .header("Stichtag-Rows", set.rowCount())
                    .build();
        } catch (RuntimeException | IOException e) {
            release(held);
            throw e;
        }
    }

    /** A parameter that says in which label columns things are. */
    private static Map<String, String> labelColumns(Query query, String parameter, String what, String example) {
        Map<String, String> columns = new LinkedHashMap<>();
        for (String pair : query.list(parameter)) {
            String[] sides = pair.split("=", 2);
            if (sides.length != 2 || columns.put(sides[0].strip(), sides[1].strip()) != null) {
                throw Refusal.invalid(
                        "invalid_parameter",
                        "each " + parameter + " once, as <" + what + ">=<label column>",
                        Refusal.quote(pair),
                        "Write it like " + example + ".");
            }
        }
        return columns;
    }

    private static Recipe recipe(Query query) {
        String zone = query.text("zone");
        String receipt = query.text("receipt");
        return new Recipe(
                query.list("features"),
                labelColumns(query, "entity", "entity column", "customer.id=customer_id"),
                labelColumns(query, "request", "request value", "amount=payment_amount"),
                labelColumns(query, "exclude", "table", "payments=payment_id"),
                query.text("time"),
                query.text("known_at"),
                new ReadOptions(
                        zone == null ? null : zone(zone), query.choice("date_order", ReadOptions.DateOrder.class)),
                receipt == null ? null : Receipt.parse(receipt));
    }

    private static ZoneId zone(String text) {
        try {
            return ZoneId.of(ZoneId.getAvailableZoneIds().stream()
                    .filter(text::equalsIgnoreCase)
                    .findFirst()
                    .orElse(text.replace(' ', '+')));
        } catch (DateTimeException e) {
            throw Refusal.invalid(
                    "invalid_parameter",
                    "a time zone",
                    Refusal.quote(text),
                    "Use UTC or a region, such as Europe/Berlin.");
        }
    }

    private static void spool(HttpServerRequest request, InputStream body, java.nio.file.Path file) throws IOException {
        if (Words.lower(String.valueOf(request.getHeader("Content-Type"))).startsWith("multipart/")) {
            throw Refusal.invalid(
                    "invalid_body",
                    "the label file itself as the body",
                    "a form",
                    "With curl, use --data-binary @labels.csv.");
        }
        try (OutputStream out = Files.newOutputStream(file)) {
            if (org.apache.commons.io.IOUtils.copyLarge(body, out, 0, MAX_BYTES + 1) > MAX_BYTES) {
                throw Body.tooLarge("labels of up to " + (MAX_BYTES >> 30) + " GB");
            }
        }
    }

    private static void stream(
            TrainingSet set,
            List<List<@Nullable String>> first,
            Format format,
            OutputStream raw,
            HttpServerRequest request,
            Deque<AutoCloseable> held)
            throws IOException {
        OutputStream out = new BufferedOutputStream(raw, 1 << 16);
        try {
            TableWriter writer = format == Format.NDJSON
                    ? new RowLines(out, set)
                    : TableWriter.open(
                            Words.parse(FileFormat.class, format.name()),
                            out,
                            set.fields(),
                            Map.of("stichtag.receipt", set.receipt().toString()));
            for (List<List<@Nullable String>> rows = first; !rows.isEmpty(); rows = set.next()) {
                rows.forEach(writer::write);
                out.flush();
            }
            writer.close();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (RuntimeException e) {
            Fields problem = Problems.describe(e);
            if (format == Format.NDJSON) {
                RowLines.line(out, Fields.of("problem", problem));
                out.flush();
            } else {
                // The status has gone out. A cut connection is the only way left to say that the file is not whole.
                Logger.getLogger(TrainingRoutes.class).warnf("A training set was cut off: %s", problem.get("code"));
                request.connection().close();
            }
        } finally {
            release(held);
        }
    }

    private static void release(Deque<AutoCloseable> held) {
        while (!held.isEmpty()) {
            try {
                held.pop().close();
            } catch (Exception e) {
                Logger.getLogger(TrainingRoutes.class).warn("A training set's file could not be removed", e);
            }
        }
    }
}
