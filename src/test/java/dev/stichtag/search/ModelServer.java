package dev.stichtag.search;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.onnx.allminilml6v2q.AllMiniLmL6V2QuantizedEmbeddingModel;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/** An embedding endpoint on loopback that speaks OpenAI's protocol, with the real all-MiniLM-L6-v2 behind it. */
public final class ModelServer implements AutoCloseable {
    public static final String KEY = "sk-test-0123456789";

    static {
        // The tokenizer's library would report its use, and look for its native code, on the network.
        System.setProperty("ai.djl.offline", "true");
        System.setProperty("OPT_OUT_TRACKING", "true");
    }

    private static final EmbeddingModel MODEL = new AllMiniLmL6V2QuantizedEmbeddingModel(Runnable::run);
    private static final Map<String, List<Float>> KNOWN = new ConcurrentHashMap<>();

    /** By name. */
    final Map<String, Function<String, List<Float>>> models =
            new ConcurrentHashMap<>(Map.of("mini", ModelServer::mini));

    /** The texts of each request that was answered, without the probe. */
    final List<List<String>> answered = new CopyOnWriteArrayList<>();

    /** The status for a request. It may wait. */
    volatile ToIntFunction<Request> status = request -> 200;

    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    record Request(String model, List<String> texts) {}

    public ModelServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.createContext("/v1/embeddings", this::answer);
        server.setExecutor(threads);
        server.start();
    }

    static List<Float> mini(String text) {
        return KNOWN.computeIfAbsent(text, key -> MODEL.embed(text).content().vectorAsList());
    }

    /** Stands for another model of the same size: its vectors mean nothing beside the first one's. */
    static List<Float> reversed(String text) {
        List<Float> vector = new ArrayList<>(mini(text));
        Collections.reverse(vector);
        return vector;
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/v1";
    }

    private void answer(HttpExchange exchange) throws IOException {
        JsonValue request = new JsonValue(Json.parse(exchange.getRequestBody().readAllBytes()));
        List<String> input =
                request.get("input").items().stream().map(JsonValue::text).toList();
        List<String> texts = input.stream()
                .filter(text -> !text.equals(EmbeddingClient.PROBE))
                .toList();
        Function<String, List<Float>> model = models.get(request.get("model").text());
        String authorization = exchange.getRequestHeaders().getFirst("Authorization");
        int code = !("Bearer " + KEY).equals(authorization)
                ? 401
                : model == null
                        ? 404
                        : status.applyAsInt(new Request(request.get("model").text(), texts));
        Fields body = Fields.of("error", Fields.of("message", "Refused " + input + " of " + authorization));
        if (code == 200) {
            answered.add(texts);
            List<Fields> data = new ArrayList<>();
            // Backwards, since only the index says which is which.
            for (int i = input.size() - 1; i >= 0; i--) {
                data.add(Fields.of("object", "embedding").and("index", i).and("embedding", model.apply(input.get(i))));
            }
            body = Fields.of("object", "list").and("data", data);
        }
        byte[] bytes = Json.write(body).getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(code, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
