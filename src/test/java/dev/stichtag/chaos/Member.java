package dev.stichtag.chaos;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.LocalService;
import dev.stichtag.store.embedded.LoopbackPorts;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One pod of the packaged service. It keeps its address, its log and its proxy across restarts. */
final class Member implements AutoCloseable {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    final String name;
    final StoreProxy proxy;
    final Client client;

    private final Path project;
    private final Path log;
    private final String[] options;
    private final int port = LoopbackPorts.next();
    private final Map<String, String> environment;
    private volatile @Nullable LocalService service;

    Member(String name, Path project, ReplicatedStore store, Map<String, String> settings, String... options)
            throws IOException {
        this.options = options;
        this.name = name;
        this.project = project;
        log = project.resolveSibling(name + ".log");
        proxy = new StoreProxy(store.ports);
        client = new Client("http://127.0.0.1:" + port);
        environment = new HashMap<>(settings);
        environment.put("STICHTAG_STORE_URL", store.url().replaceFirst("@.*/", "@" + proxy.hosts() + "/"));
        environment.put("KAFKA_CLIENT_ID", name);
    }

    void launch() {
        service = LocalService.launch(project, port, environment, log, options);
    }

    LocalService service() {
        return Objects.requireNonNull(service);
    }

    boolean isRunning() {
        LocalService current = service;
        return current != null && current.isRunning();
    }

    int status(String path) {
        return send(request(path, Cluster.PATIENCE)).statusCode();
    }

    int status(String path, String traceId) {
        return send(request(path, Cluster.PATIENCE).header("traceparent", "00-" + traceId + "-00f067aa0ba902b7-01"))
                .statusCode();
    }

    /** Null unless the pod answers in time, and with 200. */
    @Nullable
    JsonValue tryPost(String path, Object body, Duration patience) {
        try {
            HttpResponse<String> response = send(request(path, patience)
                    .header("Content-Type", "application/json")
                    .POST(HttpRequest.BodyPublishers.ofString(Json.write(body))));
            return response.statusCode() == 200 ? new JsonValue(Json.parse(response.body())) : null;
        } catch (UncheckedIOException e) {
            return null;
        }
    }

    /** The sum of the samples whose lines match. */
    double metric(String pattern) {
        return send(request("/q/metrics", Cluster.PATIENCE))
                .body()
                .lines()
                // A pod that traces adds an exemplar.
                .map(line -> line.replaceFirst(" # .*", ""))
                .filter(line -> line.matches(pattern + " \\S+"))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }

    double duplicates() {
        return metric("stichtag_records_total.*outcome=\"duplicate\".*");
    }

    /** How many lines of its log hold the text. */
    long logged(String text) {
        try {
            return Files.readString(log)
                    .lines()
                    .filter(line -> line.contains(text))
                    .count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private HttpRequest.Builder request(String path, Duration patience) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(patience);
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) {
        try {
            return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() throws IOException {
        if (service != null) {
            service().close();
        }
        proxy.close();
    }
}
