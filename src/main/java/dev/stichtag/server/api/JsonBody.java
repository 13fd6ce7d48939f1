package dev.stichtag.server.api;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A JSON object that a client sent. Each getter refuses what it does not expect, and names the place. */
record JsonBody(Map<String, @Nullable Object> fields, String path) {
    static final int MAX_BYTES = 4 << 20;
    private static final int MAX_NOTE = 2000;

    /** No body at all counts as an empty object. */
    static JsonBody read(@Nullable InputStream in) throws IOException {
        return parse(in == null ? new byte[0] : in.readNBytes(MAX_BYTES + 1));
    }

    /** The same, with no thread waiting for it. */
    static Uni<JsonBody> read(HttpServerRequest request) {
        Buffer body = Buffer.buffer();
        Uni<Buffer> arrived = request.isEnded()
                ? Uni.createFrom().item(body)
                : Uni.createFrom().emitter(emitter -> {
                    if ("100-continue".equalsIgnoreCase(request.getHeader("Expect"))) {
                        request.response().writeContinue();
                    }
                    request.handler(part -> {
                                if (body.length() <= MAX_BYTES
                                        && body.appendBuffer(part).length() > MAX_BYTES) {
                                    emitter.complete(body);
                                }
                            })
                            .exceptionHandler(failure -> emitter.fail(new IOException(failure.getMessage(), failure)))
                            .endHandler(end -> emitter.complete(body))
                            .resume();
                });
        return arrived.map(whole -> parse(whole.getBytes()));
    }

    private static JsonBody parse(byte[] bytes) {
        if (bytes.length > MAX_BYTES) {
            throw tooLarge("a body of up to " + (MAX_BYTES >> 20) + " MB");
        }
        try {
            return of(bytes.length == 0 ? Map.of() : Json.parse(bytes), "");
        } catch (Json.Malformed e) {
            throw UserError.invalid("invalid_body", "a JSON object", "that " + e.getMessage(), "Correct the body.");
        }
    }

    static UserError tooLarge(String expected) {
        return UserError.tooLarge(expected, "more", "Send it in parts.");
    }

    static JsonBody of(@Nullable Object value, String path) {
        Map<String, @Nullable Object> fields = Json.object(value);
        if (fields == null) {
            throw wrong(path.isEmpty() ? "the body" : path, "an object");
        }
        return new JsonBody(fields, path.isEmpty() ? "" : path + ".");
    }

    JsonBody allowOnly(String... names) {
        for (String name : fields.keySet()) {
            if (!List.of(names).contains(name)) {
                throw UserError.invalid(
                        "invalid_body",
                        "a member that this route takes",
                        UserError.quote(path + name),
                        Spelling.suggest(name, List.of(names)));
            }
        }
        return this;
    }

    ReadTime when() {
        return ReadTime.parse(text("as_of"), text("known_at"), text("receipt"))
                .effectiveAt(text("effective_at"))
                .ifStale(QueryParameters.choice("stale", text("stale"), ReadTime.Stale.class));
    }

    @Nullable
    String text(String name) {
        return fields.get(name) == null ? null : scalar(fields.get(name), path + name);
    }

    String required(String name) {
        String text = text(name);
        if (text == null || text.isBlank()) {
            throw wrong(path + name, "a text");
        }
        return text;
    }

    /** The parts of a key, given as a list, or as one value with commas between them. */
    List<String> key(String name) {
        return fields.get(name) instanceof List<?> ? texts(name) : Keys.split(required(name));
    }

    /** A text that goes on record. */
    String note(String name) {
        if (required(name).length() > MAX_NOTE) {
            throw wrong(path + name, "a text of up to " + MAX_NOTE + " characters");
        }
        return required(name);
    }

    boolean flag(String name) {
        if (!(fields.get(name) == null || fields.get(name) instanceof Boolean)) {
            throw wrong(path + name, "true or false");
        }
        return Boolean.TRUE.equals(fields.get(name));
    }

    List<?> list(String name) {
        if (fields.get(name) == null) {
            return List.of();
        }
        if (!(fields.get(name) instanceof List<?> items)) {
            throw wrong(path + name, "an array");
        }
        return items;
    }

    List<String> texts(String name) {
        return list(name).stream().map(item -> scalar(item, path + name + "[]")).toList();
    }

    static String scalar(@Nullable Object value, String path) {
        if (value == null
                || value instanceof Map<?, ?>
                || value instanceof List<?>
                || value.toString().indexOf(0) >= 0) {
            throw wrong(path, "a text or a number");
        }
        return value.toString();
    }

    static UserError wrong(String path, String expected) {
        return UserError.invalid(
                "invalid_body",
                Words.printable(path) + " as " + expected,
                "nothing, or something else",
                "See /q/openapi for the form of the body.");
    }
}
