package dev.stichtag.server.api;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.training.LabelSource;
import dev.stichtag.feature.training.TrainingSet;
import dev.stichtag.feature.training.TrainingSetSpec;
import dev.stichtag.feature.training.TrainingSets;
import dev.stichtag.files.FileFormat;
import dev.stichtag.files.TableWriter;
import dev.stichtag.value.Fields;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.netty.handler.codec.http2.Http2Error;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.common.annotation.Blocking;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.smallrye.mutiny.vertx.UniHelper;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;
import org.jboss.resteasy.reactive.RestMulti;
import org.jspecify.annotations.Nullable;

/** Training sets. */
@Path("/v1/training-sets")
@RegisterForReflection
public class TrainingRoutes {
    static final String RECEIPT = "Stichtag-Receipt";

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

    @POST
    @RolesAllowed({"read", DataAccess.ROLE})
    @Blocking
    public RestMulti<byte[]> create(@BeanParam RouteCall call, @Nullable InputStream body) throws IOException {
        HttpServerRequest request = call.context().request();
        QueryParameters parameters = parameters(call);
        TrainingSetSpec spec = spec(parameters);
        LabelSource source = LabelParameters.source(parameters);
        Format asked = parameters.choice("format", Format.class);
        TrainingSets trainingSets = admit(call.access(), spec, source);
        Deque<AutoCloseable> held = new ArrayDeque<>();
        try {
            Upload upload = new Upload(running, "at most two training sets at once on a pod", "a third");
            held.push(upload);
            java.nio.file.Path labels = upload.spool(request, body);
            if (source != null && Files.size(labels) > 0) {
                throw UserError.invalid(
                        "invalid_body", "either a file of labels or labels_from", "both", "Leave one out.");
            }
            TrainingSet set =
                    source == null ? trainingSets.open(labels, spec) : trainingSets.open(source, labels, spec);
            held.push(set);
            Format format = asked != null
                    ? asked
                    : source != null
                            ? Format.CSV
                            : Words.parse(Format.class, set.labelFormat().name());
            request.response().closeHandler(gone -> set.cancel());
            // A feature that fails mostly does so at once, while the status can still say it.
            List<List<@Nullable String>> first = set.next();
            ByteArrayOutputStream written = new ByteArrayOutputStream();
            TableWriter writer = format == Format.NDJSON
                    ? new RowLines(written, set)
                    : TableWriter.open(
                            Words.parse(FileFormat.class, format.name()),
                            written,
                            set.fields(),
                            Map.of("stichtag.receipt", set.receipt().toString()));
            Multi<byte[]> file = Multi.createBy()
                    .concatenating()
                    .streams(Multi.createFrom().item(first), set.rows())
                    .map(rows -> drain(written, () -> rows.forEach(writer::write)))
                    .onCompletion()
                    .continueWith(() -> List.of(drain(written, writer::close)))
                    .select()
                    .where(bytes -> bytes.length > 0)
                    .onFailure()
                    .recoverWithMulti(failure -> end(failure, format, written, request))
                    .onTermination()
                    .invoke(() -> release(held))
                    .runSubscriptionOn(Infrastructure.getDefaultWorkerPool());
            return RestMulti.fromMultiData(file)
                    .header("Content-Type", format.mediaType)
                    .header(RECEIPT, set.receipt().toString())
                    .header("Stichtag-Rows", Long.toString(set.rowCount()))
                    .header(
                            "Stichtag-Table-Caveats",
                            set.tableCaveats().stream()
                                    .map(caveat -> caveat.code().word())
                                    .distinct()
                                    .collect(Collectors.joining(" ")))
                    .build();
        } catch (RuntimeException | IOException e) {
            release(held);
            throw e;
        }
    }

    private static QueryParameters parameters(RouteCall call) {
        return call.parameters(
                "features",
                "entity",
                "request",
                "exclude",
                "time",
                "known_at",
                "effective_at",
                "labels_from",
                "all_entities",
                "where",
                "at",
                "month_ends",
                "decimals",
                "sample",
                "seed",
                "keep",
                "zone",
                "date_order",
                "decimal_mark",
                "encoding",
                "format",
                "receipt");
    }

    private static TrainingSetSpec spec(QueryParameters parameters) {
        String receipt = parameters.text("receipt");
        return new TrainingSetSpec(
                parameters.list("features"),
                parameters.pairs("entity", "<entity column>=<label column>", "customer.id=customer_id"),
                parameters.pairs("request", "<request value>=<label column>", "amount=payment_amount"),
                parameters.pairs("exclude", "<table>=<label column>", "payments=payment_id"),
                parameters.text("time"),
                parameters.text("known_at"),
                parameters.text("effective_at"),
                Upload.readOptions(parameters),
                parameters.decimals(DecimalForm.STRING),
                receipt == null ? null : Receipt.parse(receipt));
    }

    /** Labels that are rows show those rows, and all entities show their keys. */
    private static TrainingSets admit(DataAccess access, TrainingSetSpec spec, @Nullable LabelSource source) {
        if (access.isLimited()) {
            List<String> views = spec.views(
                    access.services().definitions().serving().catalog().catalog());
            views.forEach(access::view);
            if (source != null && source.table() != null) {
                access.table(source.table());
            } else if (source != null && !views.isEmpty()) {
                access.table(access.services().reads().trainingSets().entityTable(spec));
            }
        }
        return access.services().reads().trainingSets();
    }

    private static byte[] drain(ByteArrayOutputStream written, Runnable writing) {
        writing.run();
        byte[] bytes = written.toByteArray();
        written.reset();
        return bytes;
    }

    /**
     * The status has gone out, so cutting the connection is the only way left to say that a file is not whole. That is
     * waited for, or the end that the framework gives every response could still go out first.
     */
    private static Multi<byte[]> end(
            Throwable failure, Format format, ByteArrayOutputStream written, HttpServerRequest request) {
        Problems.Problem problem = Problems.describe(failure);
        if (format == Format.NDJSON) {
            return Multi.createFrom().item(drain(written, () -> RowLines.line(written, Fields.of("problem", problem))));
        }
        Logger.getLogger(TrainingRoutes.class).warnf("A training set was cut off: %s", problem.code());
        if (request.version() == HttpVersion.HTTP_2) {
            request.response().reset(Http2Error.INTERNAL_ERROR.code());
            return Multi.createFrom().empty();
        }
        return UniHelper.toUni(request.connection().close().otherwiseEmpty())
                .onItem()
                .transformToMulti(closed -> Multi.createFrom().empty());
    }

    private static synchronized void release(Deque<AutoCloseable> held) {
        while (!held.isEmpty()) {
            try {
                held.pop().close();
            } catch (Exception e) {
                Logger.getLogger(TrainingRoutes.class).warn("A training set's file could not be removed", e);
            }
        }
    }
}
