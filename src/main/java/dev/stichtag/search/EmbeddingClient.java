package dev.stichtag.search;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.EmbeddingSettings;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import io.smallrye.faulttolerance.api.TypedGuard;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import jakarta.ws.rs.ProcessingException;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.client.Client;
import jakarta.ws.rs.client.ClientBuilder;
import jakarta.ws.rs.client.Entity;
import jakarta.ws.rs.client.Invocation;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.eclipse.microprofile.faulttolerance.exceptions.BulkheadException;
import org.eclipse.microprofile.faulttolerance.exceptions.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Asks for embeddings by OpenAI's protocol. No message quotes an answer, which may repeat the key or a text.
 *
 * <p>Many servers ignore the model that a request names, and vectors of two models must never be compared. So each
 * request also has a fixed sentence, whose vector shows which model answered.
 */
final class EmbeddingClient {
    static final String PROBE = "A ledger remembers what was true, and when.";

    private static final int MAX_ANSWER_BYTES = 64 << 20;

    private final EmbeddingSettings embedding;
    private final Client http = ClientBuilder.newClient();

    /** Whether the server takes {@code encoding_format}, which some need and some refuse. Null until it has answered. */
    private volatile @Nullable Boolean namesFormat;

    enum Fault {
        /** The request was refused for what it holds: a text, their number, or the model's name. */
        INPUT,
        /** The model is not there, or another answered. */
        MODEL,
        OUTAGE
    }

    static final class Failure extends RuntimeException {
        private final Fault fault;
        private final UserError refusal;

        private Failure(Fault fault, UserError refusal) {
            super(refusal.getMessage(), null, false, false);
            this.fault = fault;
            this.refusal = refusal;
        }

        Fault fault() {
            return fault;
        }

        UserError refusal() {
            return refusal;
        }
    }

    /** How a request is guarded. Each second of its wait, it is asked whether the answer is still wanted. */
    record Limits(TypedGuard<byte[]> guard, BooleanSupplier wanted) {
        static Limits of(int seconds, int atOnce, BooleanSupplier wanted) {
            return new Limits(
                    TypedGuard.create(byte[].class)
                            .withTimeout()
                            .duration(seconds, ChronoUnit.SECONDS)
                            .done()
                            .withBulkhead()
                            .limit(atOnce)
                            .done()
                            .build(),
                    wanted);
        }
    }

    EmbeddingClient(EmbeddingSettings embedding) {
        this.embedding = embedding;
    }

    /** The declared model's vector for {@link #PROBE}. */
    Vector probe(Limits limits) {
        return ask(embedding.model(), List.of(PROBE), limits).get(0);
    }

    /** A vector of that space for each text. */
    List<Vector> embed(VectorSpace space, List<String> texts, Limits limits) {
        List<String> input = new ArrayList<>(List.of(PROBE));
        texts.forEach(text -> input.add(SearchText.start(text, space.characters())));
        List<Vector> vectors = ask(space.model(), input, limits);
        if (!vectors.get(0).isAlike(space.probe())) {
            throw failure(
                    Fault.MODEL,
                    space.model(),
                    "that another model answers than the one that made the stored vectors",
                    "New vectors are made in the background. A replay needs the old model.");
        }
        return vectors.subList(1, vectors.size());
    }

    private List<Vector> ask(String model, List<String> input, Limits limits) {
        Boolean known = namesFormat;
        if (known != null) {
            return ask(model, input, known, limits);
        }
        try {
            return ask(model, input, true, limits);
        } catch (Failure e) {
            if (e.fault != Fault.INPUT) {
                throw e;
            }
            return ask(model, input, false, limits);
        }
    }

    private List<Vector> ask(String model, List<String> input, boolean withFormat, Limits limits) {
        Fields members = Fields.of("model", model).and("input", input);
        if (withFormat) {
            members.put("encoding_format", "float");
        }
        Invocation.Builder request = http.target(embedding.url()).request();
        if (embedding.apiKey() != null && embedding.apiKeyHeader() != null) {
            request.header(embedding.apiKeyHeader(), embedding.apiKey());
        } else if (embedding.apiKey() != null) {
            request.header("Authorization", "Bearer " + embedding.apiKey());
        }
        byte[] body = await(
                model,
                limits,
                CompletableFuture.supplyAsync(
                        () -> limits.guard.get(() -> post(request, Json.write(members))),
                        Infrastructure.getDefaultWorkerPool()));
        if (body.length > MAX_ANSWER_BYTES) {
            throw failure(Fault.INPUT, model, "an answer of more than 64 MB", "Check 'url'.");
        }
        namesFormat = withFormat;
        List<Vector> vectors = read(body, input.size());
        if (vectors == null) {
            throw failure(
                    Fault.OUTAGE,
                    model,
                    "an answer without one usable vector for each text",
                    "Check that 'url' speaks OpenAI's protocol, with at most " + Vector.MAX_DIMENSIONS
                            + " dimensions.");
        }
        return vectors;
    }

    private static @Nullable List<Vector> read(byte[] body, int count) {
        Map<Object, Vector> byIndex = new HashMap<>();
        try {
            if (Json.parse(body) instanceof Map<?, ?> answer
                    && answer.get("data") instanceof List<?> data
                    && data.size() == count) {
                for (int i = 0; i < count && data.get(i) instanceof Map<?, ?> item; i++) {
                    Vector vector = Vector.of(item.get("embedding"));
                    if (vector != null) {
                        byIndex.put(item.get("index") instanceof Long index ? index : Long.valueOf(i), vector);
                    }
                }
            }
        } catch (Json.Malformed e) {
            return null;
        }
        List<Vector> vectors = LongStream.range(0, count)
                .mapToObj(byIndex::get)
                .filter(Objects::nonNull)
                .toList();
        return vectors.size() == count
                        && vectors.stream().map(Vector::dimensions).distinct().count() == 1
                ? vectors
                : null;
    }

    private static byte[] post(Invocation.Builder request, String json) {
        try (InputStream answer = request.post(Entity.json(json.getBytes(StandardCharsets.UTF_8)), InputStream.class)) {
            return answer.readNBytes(MAX_ANSWER_BYTES + 1);
        } catch (IOException e) {
            throw new ProcessingException(e);
        }
    }

    private byte[] await(String model, Limits limits, CompletableFuture<byte[]> answer) {
        try {
            while (limits.wanted.getAsBoolean()) {
                try {
                    return answer.get(1, TimeUnit.SECONDS);
                } catch (java.util.concurrent.TimeoutException e) {
                    // Only the guard ends the wait.
                }
            }
        } catch (ExecutionException e) {
            throw failure(model, requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw failure(Fault.OUTAGE, model, "a pod that no longer waits for them", "Try again.");
    }

    private Failure failure(String model, Throwable cause) {
        if (cause instanceof WebApplicationException refused) {
            int status = refused.getResponse().getStatus();
            String found = "the status " + status;
            return switch (status) {
                case 400, 413, 422 -> failure(Fault.INPUT, model, found, "Check 'model'.");
                case 404 -> failure(Fault.MODEL, model, found, "Check 'url' and 'model'.");
                case 401, 403 -> failure(Fault.OUTAGE, model, found, "Check 'api_key'.");
                case 500 ->
                    failure(
                            Fault.OUTAGE,
                            model,
                            found,
                            "See its log. If texts are too long for it, lower 'max_characters'.");
                default -> failure(Fault.OUTAGE, model, found, status < 429 ? "Check 'url'." : "Check its load.");
            };
        }
        if (cause instanceof BulkheadException) {
            return failure(Fault.OUTAGE, model, "too many searches that wait for it", "Try again shortly.");
        }
        return cause instanceof TimeoutException
                ? failure(Fault.OUTAGE, model, "no answer in time", "Check its load, or lower 'batch_size'.")
                : failure(
                        Fault.OUTAGE,
                        model,
                        "no answer ("
                                + Objects.requireNonNullElse(cause.getCause(), cause)
                                        .getClass()
                                        .getSimpleName() + ")",
                        "Check that it runs, and 'url'.");
    }

    private Failure failure(Fault fault, String model, String found, String next) {
        return new Failure(
                fault,
                UserError.unavailable(
                        "embedding_unavailable",
                        "embeddings by " + model + " from " + embedding.address(),
                        found,
                        next + " Full-text search works without them."));
    }
}
