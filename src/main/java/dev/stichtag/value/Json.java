package dev.stichtag.value;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * JSON as plain Java values: {@code Map}, {@code List}, {@code String}, {@code Boolean}, {@code Long}, {@link Numeral}
 * and null, which is the form of records and of stored rows. No number passes through a {@code double}. What has a
 * fixed shape, as every answer does, is a Java record that Jackson writes.
 */
public final class Json {
    /** Above the largest record, even in base64. */
    private static final int LONGEST_TEXT = 64 << 20;

    public static final int MAX_DEPTH = 200;

    private static final JsonFactory FACTORY = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxNumberLength(Decimals.MAX_DIGITS)
                    .maxStringLength(LONGEST_TEXT)
                    .build())
            .build();

    private static final ObjectMapper MAPPER = configure(new ObjectMapper());

    private Json() {}

    /** Members are named in snake case, and instants are ISO-8601. */
    public static ObjectMapper configure(ObjectMapper mapper) {
        return mapper.setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
                .registerModule(new JavaTimeModule())
                .registerModule(new SimpleModule().addSerializer(Numeral.class, new JsonSerializer<>() {
                    @Override
                    public void serialize(Numeral numeral, JsonGenerator out, SerializerProvider provider)
                            throws IOException {
                        out.writeNumber(numeral.text);
                    }
                }));
    }

    /** Reads a record that {@link #write} wrote. */
    public static <T extends Record> T read(String text, Class<T> type) {
        try {
            return MAPPER.readValue(text, type);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A record's members, to go into a larger object. */
    public static Map<String, @Nullable Object> members(Record value) {
        return requireNonNull(object(parse(write(value))));
    }

    /** A number that is no {@code long}, as it was spelled. */
    public record Numeral(String text) {
        @Override
        public String toString() {
            return text;
        }
    }

    /** The text is not one JSON value. The message gives the place, and never quotes the text. */
    public static final class Malformed extends RuntimeException {
        Malformed(String message) {
            super(message, null, false, false);
        }
    }

    public static @Nullable Object parse(String text) {
        return parse(text.getBytes(StandardCharsets.UTF_8));
    }

    public static @Nullable Object parse(byte[] bytes) {
        return parse(bytes, 0, bytes.length);
    }

    public static @Nullable Object parse(byte[] bytes, int from, int to) {
        try (JsonParser parser = FACTORY.createParser(bytes, from, to - from)) {
            if (parser.nextToken() == null) {
                throw new Malformed("it is empty");
            }
            Object value = read(parser);
            if (parser.nextToken() != null) {
                throw new Malformed("more text follows the first value");
            }
            return value;
        } catch (StreamConstraintsException e) {
            throw new Malformed("it nests deeper than " + MAX_DEPTH + " levels, or has an overlong name or number");
        } catch (JsonProcessingException e) {
            throw new Malformed("it is malformed" + near(e.getLocation()));
        } catch (IOException e) {
            throw new Malformed("it is not UTF-8");
        }
    }

    private static String near(@Nullable JsonLocation place) {
        return place == null ? "" : " near line " + place.getLineNr() + ", column " + place.getColumnNr();
    }

    public static JsonParser parser(byte[] bytes) throws IOException {
        return FACTORY.createParser(bytes);
    }

    private static @Nullable Object read(JsonParser parser) throws IOException {
        return switch (parser.currentToken()) {
            case START_OBJECT -> readObject(parser);
            case START_ARRAY -> {
                List<@Nullable Object> items = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    items.add(read(parser));
                }
                yield items;
            }
            case VALUE_STRING -> parser.getText();
            case VALUE_NUMBER_INT ->
                parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                        ? new Numeral(parser.getText())
                        : (Object) parser.getLongValue();
            case VALUE_NUMBER_FLOAT -> new Numeral(parser.getText());
            case VALUE_TRUE -> true;
            case VALUE_FALSE -> false;
            default -> null;
        };
    }

    private static Map<String, @Nullable Object> readObject(JsonParser parser) throws IOException {
        Map<String, @Nullable Object> fields = new CompactMap<>(8);
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            parser.nextToken();
            int size = fields.size();
            fields.put(name, read(parser));
            if (fields.size() == size) {
                // In a map, a field's name is data.
                throw new Malformed("an object names a field twice," + near(parser.currentLocation()));
            }
        }
        return fields;
    }

    /** The value as an object, or null if it is something else. */
    @SuppressWarnings("unchecked") // Every map that this class makes has this type.
    public static @Nullable Map<String, @Nullable Object> object(@Nullable Object value) {
        return value instanceof Map<?, ?> ? (Map<String, @Nullable Object>) value : null;
    }

    /** An object that we wrote ourselves. */
    public static Map<String, @Nullable Object> parseObject(String text) {
        return requireNonNull(object(parse(text)));
    }

    /** An object that we wrote ourselves, and whose values are all text or null. */
    @SuppressWarnings("unchecked")
    public static Map<String, @Nullable String> parseTexts(String text) {
        return (Map<String, @Nullable String>) requireNonNull(parse(text));
    }

    public static String write(@Nullable Object value) {
        StringBuilder out = new StringBuilder(192);
        write(out, value);
        return out.toString();
    }

    private static void write(StringBuilder out, @Nullable Object value) {
        if (value instanceof String text) {
            quote(out, text);
        } else if (value instanceof Map<?, ?> fields) {
            int start = out.append('{').length();
            fields.forEach((name, member) -> {
                quote(out.length() == start ? out : out.append(','), String.valueOf(name));
                write(out.append(':'), member);
            });
            out.append('}');
        } else if (value instanceof Collection<?> items) {
            out.append('[');
            String separator = "";
            for (Object item : items) {
                write(out.append(separator), item);
                separator = ",";
            }
            out.append(']');
        } else if (value instanceof Record && !(value instanceof Numeral)) {
            try {
                out.append(MAPPER.writeValueAsString(value));
            } catch (JsonProcessingException e) {
                throw new UncheckedIOException(e);
            }
        } else {
            out.append(value);
        }
    }

    public static void quote(StringBuilder out, String text) {
        out.append('"');
        if (needsEscapes(text)) {
            JsonStringEncoder.getInstance().quoteAsString(text, out);
        } else {
            out.append(text);
        }
        out.append('"');
    }

    private static boolean needsEscapes(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c == '"' || c == '\\') {
                return true;
            }
        }
        return false;
    }
}
