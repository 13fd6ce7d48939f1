package dev.stichtag.ingest;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.stichtag.project.RegistrySettings;
import dev.stichtag.source.debezium.AvroSchema;
import dev.stichtag.source.debezium.SchemaId;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import io.smallrye.faulttolerance.api.TypedGuard;
import jakarta.ws.rs.ProcessingException;
import jakarta.ws.rs.client.Client;
import jakarta.ws.rs.client.ClientBuilder;
import jakarta.ws.rs.core.Response;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.eclipse.microprofile.faulttolerance.exceptions.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Asks a schema registry for schemas. Only the registry's own word that it has no such schema is a fault of the record.
 * Any other answer is an outage, so that a wrong address or password quarantines nothing.
 */
final class RegistryClient {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final int CACHED = 1000;

    /** Long enough that a run of records with an unknown id does not ask once for each. */
    private static final Duration REMEMBERS_UNKNOWN = Duration.ofSeconds(1);

    private static final int MAX_REFERENCES = 200;
    private static final Pattern NO_SUCH_SCHEMA =
            Pattern.compile("\"error_code\"\\s*:\\s*404\\d\\d\\b|\"(Content|Artifact|Version)NotFoundException\"");

    private final String source;
    private final RegistrySettings registry;
    private final Client http = ClientBuilder.newClient();
    private final TypedGuard<Response> guard = TypedGuard.create(Response.class)
            .withTimeout()
            .duration(PATIENCE.toSeconds(), ChronoUnit.SECONDS)
            .done()
            .build();

    /** An id never changes its schema, but one that is unknown may yet be registered. */
    private final Cache<SchemaId, BadValue> unknown = Caffeine.newBuilder()
            .maximumSize(CACHED)
            .expireAfterWrite(REMEMBERS_UNKNOWN)
            .build();

    private final Cache<SchemaId, AvroSchema> schemas =
            Caffeine.newBuilder().maximumSize(CACHED).build();

    /** @param references asked for only if they are needed, since that takes Apicurio another request */
    private record Document(String text, Supplier<List<?>> references) {}

    RegistryClient(String source, RegistrySettings registry) {
        this.source = source;
        this.registry = registry;
    }

    /**
     * @throws BadValue if the registry has no Avro schema with this id
     * @throws UserError if it cannot say
     */
    AvroSchema schema(SchemaId id) {
        BadValue fault = unknown.getIfPresent(id);
        if (fault != null) {
            throw fault;
        }
        try {
            return schemas.get(id, this::fetch);
        } catch (BadValue e) {
            unknown.put(id, e);
            throw e;
        }
    }

    private AvroSchema fetch(SchemaId id) {
        boolean global = id.series() == SchemaId.Series.GLOBAL;
        if (global && isConfluent()) {
            throw BadValue.unstorable("has one of Apicurio's global ids; let the url under registry: in stichtag.yaml"
                    + " end in /apis/registry/v2 or /apis/registry/v3");
        }
        if (id.series() == SchemaId.Series.GUID && !isConfluent()) {
            throw BadValue.unstorable("has one of Confluent's GUIDs, and the url under registry: is Apicurio's");
        }
        String path = switch (id.series()) {
            case GUID -> "/schemas/guids/";
            case GLOBAL -> "/ids/globalIds/";
            case CONTENT -> isConfluent() ? "/schemas/ids/" : "/ids/contentIds/";
        };
        Document document = document(path + id, id);
        AvroSchema schema = AvroSchema.parse(List.of(document.text));
        if (schema == null) {
            List<String> texts = new ArrayList<>();
            collect(document, id, new HashSet<>(), texts);
            schema = AvroSchema.parse(texts);
        }
        if (schema == null) {
            throw BadValue.unstorable("names the schema " + id + ", which is not an Avro schema");
        }
        return schema;
    }

    private void collect(Document document, SchemaId id, Set<String> seen, List<String> texts) {
        for (Object each : document.references.get()) {
            if (each instanceof Map<?, ?> reference && seen.size() < MAX_REFERENCES && seen.add(path(reference))) {
                collect(document(path(reference), id), id, seen, texts);
            }
        }
        texts.add(document.text);
    }

    private String path(Map<?, ?> reference) {
        String owner = isConfluent()
                ? "/subjects/" + segment(reference.get("subject"))
                : "/groups/" + segment(reference.get("groupId") == null ? "default" : reference.get("groupId"))
                        + "/artifacts/" + segment(reference.get("artifactId"));
        return owner + "/versions/" + segment(reference.get("version"));
    }

    private static String segment(@Nullable Object name) {
        return URLEncoder.encode(String.valueOf(name), StandardCharsets.UTF_8).replace("+", "%20");
    }

    private Document document(String path, SchemaId id) {
        if (!isConfluent()) {
            boolean below = registry.api() == RegistrySettings.Api.APICURIO_3 && path.startsWith("/groups/");
            return new Document(
                    get(below ? path + "/content" : path, id), () -> list(json(get(path + "/references", id))));
        }
        if (json(get(path, id)) instanceof Map<?, ?> answer && answer.get("schema") instanceof String text) {
            return new Document(text, () -> list(answer.get("references")));
        }
        throw outage("an answer without a schema", "Check its url.");
    }

    private static List<?> list(@Nullable Object value) {
        return value instanceof List<?> items ? items : List.of();
    }

    private @Nullable Object json(String text) {
        try {
            return Json.parse(text);
        } catch (Json.Malformed e) {
            throw outage("an answer that is not JSON", "Check its url.");
        }
    }

    private String get(String path, SchemaId id) {
        Response response;
        try {
            response = guard.get(() -> http.target(URI.create(registry.url() + path))
                    .request("*/*")
                    .header("Authorization", registry.authorization())
                    .get());
        } catch (TimeoutException e) {
            throw outage("no answer within " + PATIENCE.toSeconds() + " seconds", "Check that it runs.");
        } catch (ProcessingException e) {
            throw outage("no answer (" + e.getCause() + ")", "Check that it runs, and its url.");
        }
        int status = response.getStatus();
        String body = response.hasEntity() ? response.readEntity(String.class) : "";
        if (status == 200) {
            return body;
        }
        if (status == 404 && NO_SUCH_SCHEMA.matcher(body).find()) {
            throw BadValue.unstorable(
                    "names the schema " + id + ", which the registry of " + source + " does not have");
        }
        throw outage(
                "the status " + status,
                status == 401 || status == 403
                        ? "Check its user and password, or its token."
                        : status < 429 ? "Check its url." : "Check that it runs.");
    }

    private boolean isConfluent() {
        return registry.api() == RegistrySettings.Api.CONFLUENT;
    }

    private UserError outage(String found, String next) {
        return UserError.unavailable(
                "registry_unavailable",
                "a schema from the registry of " + source + " at " + registry,
                found,
                next + " Nothing is lost, and sending changes twice is safe.");
    }
}
