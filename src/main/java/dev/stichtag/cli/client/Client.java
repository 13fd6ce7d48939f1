package dev.stichtag.cli.client;

import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import dev.stichtag.value.UserError;
import java.io.BufferedReader;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The HTTP interface of one service. A problem document becomes a {@link Failure}. */
public final class Client {
    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(Duration.ofSeconds(5))
            .build();
    private final String base;
    private final Supplier<@Nullable String> token;

    /** The service refused, or could not be reached. The message is for the user. */
    public static final class Failure extends RuntimeException {
        private final int status;

        /** @param status of the response, or 0 if there was none */
        public Failure(String message, int status) {
            super(message, null, false, false);
            this.status = status;
        }

        public boolean isUnavailable() {
            return status == 0 || status == 503;
        }
    }

    public Client(String url) {
        this(url, () -> null);
    }

    /** @param token the API key or OIDC token, if any. It is asked for each request, since tokens get renewed. */
    public Client(String url, Supplier<@Nullable String> token) {
        this.token = token;
        base = url.replaceAll("/+$", "");
        if (!base.matches("https?://[\\w.:\\[\\]-]+(/[\\w./-]*)?") || !hasHostAndPort(base)) {
            throw UserError.invalid(
                    "invalid_url",
                    "the service's address, such as http://127.0.0.1:8080",
                    url.contains("@") ? "one with a password" : UserError.quote(url),
                    "Correct --url.");
        }
    }

    private static boolean hasHostAndPort(String url) {
        try {
            return new URI(url).parseServerAuthority().getPort() <= 65_535;
        } catch (URISyntaxException e) {
            return false;
        }
    }

    /** One segment of a path. */
    public static String segment(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }

    /** A key or an entity, as one segment of a path. */
    public static String key(String text) {
        return Keys.split(text).stream().map(Client::segment).collect(Collectors.joining(","));
    }

    /** A query from the parameters that are not null. */
    public static String query(Fields parameters) {
        return parameters.entrySet().stream()
                .filter(each -> each.getValue() != null)
                .map(each -> each.getKey() + "=" + segment(String.valueOf(each.getValue())))
                .collect(Collectors.joining("&", "?", ""));
    }

    public JsonValue get(String path) {
        return read(send(request(path).GET()));
    }

    /**
     * The items of all pages of a listing.
     *
     * @param path ends in ? or &
     */
    public List<JsonValue> all(String path, String member) {
        List<JsonValue> items = new ArrayList<>();
        for (String after = "0"; after != null; ) {
            JsonValue page = get(path + "limit=1000&after=" + after);
            items.addAll(page.get(member).items());
            after = (String) page.get("next").value();
        }
        return items;
    }

    public JsonValue post(String path, Fields body) {
        return read(open(path, "application/json", HttpRequest.BodyPublishers.ofString(Json.write(body))));
    }

    public JsonValue delete(String path) {
        return read(send(request(path).DELETE()));
    }

    public JsonValue push(byte[] lines) {
        return read(open("/v1/changes", "application/x-ndjson", HttpRequest.BodyPublishers.ofByteArray(lines)));
    }

    /** Starts a reconciliation, and returns it once it has ended. */
    public JsonValue reconcile(Fields order, Consumer<JsonValue> progress) throws InterruptedException {
        JsonValue run = post("/v1/reconciliations", order);
        while (run.get("state").text().equals("running")) {
            progress.accept(run);
            Thread.sleep(200);
            run = get("/v1/reconciliations/" + run.get("id"));
        }
        return run;
    }

    /** Posts, and returns the answer's body as it arrives. */
    public InputStream open(String path, String mediaType, HttpRequest.BodyPublisher body) {
        return send(request(path).header("Content-Type", mediaType).POST(body));
    }

    /** Posts a file or nothing, and returns the answer's lines as they arrive. */
    public BufferedReader upload(String path, @Nullable Path file) throws FileNotFoundException {
        return new BufferedReader(new InputStreamReader(
                open(
                        path,
                        "application/octet-stream",
                        file == null ? HttpRequest.BodyPublishers.noBody() : HttpRequest.BodyPublishers.ofFile(file)),
                StandardCharsets.UTF_8));
    }

    /** The lines of an answer, as they arrive. */
    public BufferedReader lines(String path) {
        return new BufferedReader(new InputStreamReader(send(request(path).GET()), StandardCharsets.UTF_8));
    }

    /** The next of an answer's JSON lines. One that holds a problem becomes a {@link Failure}. */
    public static JsonValue nextLine(BufferedReader lines, String ifCutOff) {
        try {
            JsonValue answer = new JsonValue(Json.parse(Objects.requireNonNullElse(lines.readLine(), "")));
            JsonValue problem = answer.get("problem");
            if (!problem.isNull()) {
                throw new Failure(problem.get("detail").toString(), (int)
                        problem.get("status").number());
            }
            return answer;
        } catch (IOException | Json.Malformed e) {
            throw new Failure(ifCutOff, 0);
        }
    }

    private HttpRequest.Builder request(String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(base + path));
        String bearer = token.get();
        if (bearer != null && !bearer.matches("[!-~]+")) {
            throw UserError.invalid(
                    "invalid_token",
                    "one key or token, in ASCII without spaces",
                    bearer.isEmpty() ? "nothing" : "something else",
                    "Correct STICHTAG_TOKEN or --token-file.");
        }
        return bearer == null ? request : request.header("Authorization", "Bearer " + bearer);
    }

    private InputStream send(HttpRequest.Builder request) {
        try {
            HttpResponse<InputStream> response = http.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
            if (response.statusCode() / 100 == 2) {
                return response.body();
            }
            boolean problem =
                    response.headers().firstValue("Content-Type").orElse("").startsWith("application/problem+json");
            String detail = problem
                    ? read(response.body()).get("detail").toString()
                    : base + " answered with the status " + response.statusCode() + ".";
            response.body().close();
            throw new Failure(detail, response.statusCode());
        } catch (IOException e) {
            throw unreachable();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw unreachable();
        }
    }

    private JsonValue read(InputStream body) {
        try (body) {
            return new JsonValue(Json.parse(body.readAllBytes()));
        } catch (IOException | Json.Malformed e) {
            throw unreachable();
        }
    }

    private Failure unreachable() {
        return new Failure(
                "No stichtag answers at " + base + ". Start one with 'stichtag serve', or give its address with --url.",
                0);
    }
}
