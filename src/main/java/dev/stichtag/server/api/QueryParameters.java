package dev.stichtag.server.api;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import jakarta.ws.rs.core.UriInfo;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parameters of one request. A misspelt one is refused, since ignoring an {@code asof} would give a wrong number. */
final class QueryParameters {
    private static final int MAX_PAGE = 1000;
    private static final int DEFAULT_PAGE = 100;
    private static final String PAGING = "Follow 'next' for further pages.";

    private final Map<String, List<String>> parameters;

    QueryParameters(UriInfo uri, List<String> allowed) {
        parameters = uri.getQueryParameters();
        for (String name : parameters.keySet()) {
            if (!name.isEmpty() && !allowed.contains(name)) {
                throw UserError.invalid(
                        "unknown_parameter",
                        "a parameter of this route",
                        UserError.quote(name),
                        allowed.isEmpty() ? "It takes none." : Spelling.suggest(name, allowed));
            }
        }
    }

    Set<String> names() {
        return parameters.keySet();
    }

    ReadTime when() {
        return ReadTime.parse(text("as_of"), text("known_at"), text("receipt"))
                .effectiveAt(text("effective_at"))
                .ifStale(choice("stale", ReadTime.Stale.class));
    }

    @Nullable
    String text(String name) {
        List<String> values = parameters.getOrDefault(name, List.of());
        if (values.size() > 1) {
            throw UserError.invalidParameter("one value for " + name, values.size() + " values", "Give it once.");
        }
        if (!values.isEmpty() && values.get(0).indexOf(0) >= 0) {
            throw UserError.invalidParameter(name + " as a text", "the character U+0000", "Remove it.");
        }
        return values.isEmpty() ? null : values.get(0);
    }

    /** Of a parameter that may be repeated, or hold several values with commas between them. */
    List<String> list(String name) {
        return parameters.getOrDefault(name, List.of()).stream()
                .flatMap(value -> Stream.of(value.split(",", -1)))
                .map(String::strip)
                .filter(value -> !value.isEmpty())
                .toList();
    }

    /** Of a parameter that says in which columns of a file things are. */
    Map<String, String> pairs(String name, String form, String example) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (String pair : list(name)) {
            String[] sides = pair.split("=", 2);
            if (sides.length != 2 || pairs.put(sides[0].strip(), sides[1].strip()) != null) {
                throw UserError.invalidParameter(
                        "each " + name + " once, as " + form, UserError.quote(pair), "Write it like " + example + ".");
            }
        }
        return pairs;
    }

    <E extends Enum<E>> @Nullable E choice(String name, Class<E> type) {
        return choice(name, text(name), type);
    }

    static <E extends Enum<E>> @Nullable E choice(String name, @Nullable String text, Class<E> type) {
        try {
            return text == null ? null : Words.parse(type, text);
        } catch (IllegalArgumentException e) {
            throw UserError.invalidParameter(
                    "a known " + name,
                    UserError.quote(String.valueOf(text)),
                    Spelling.suggest(
                            String.valueOf(text),
                            EnumSet.allOf(type).stream().map(Words::of).toList()));
        }
    }

    private enum Flag {
        FALSE,
        TRUE
    }

    boolean flag(String name) {
        return choice(name, Flag.class) == Flag.TRUE;
    }

    DecimalForm decimals(DecimalForm otherwise) {
        return requireNonNullElse(choice("decimals", DecimalForm.class), otherwise);
    }

    @Nullable
    Long instant(String name) {
        String text = text(name);
        return text == null ? null : ReadTime.instant(name, text);
    }

    int limit() {
        return limit(DEFAULT_PAGE);
    }

    int limit(int otherwise) {
        return (int) number("limit", otherwise, 1, MAX_PAGE, PAGING);
    }

    /** An {@code after} that counts. */
    long after() {
        return number("after", 0, 0, Long.MAX_VALUE / 2, PAGING);
    }

    /** @param next what to do about one beyond its bounds */
    long number(String name, long otherwise, long least, long most, String next) {
        String text = text(name);
        long number = text == null ? otherwise : text.matches("\\d{1,18}") ? Long.parseLong(text) : -1;
        if (number < least || number > most) {
            throw UserError.invalidParameter(
                    name + " as a whole number from " + least + " to " + most,
                    UserError.quote(String.valueOf(text)),
                    next);
        }
        return number;
    }
}
