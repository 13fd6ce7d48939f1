package dev.stichtag.feature.engine;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Values;
import dev.stichtag.value.Words;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What comes with a query beside its entity and time. An answer repeats it, since its receipt does not hold it.
 *
 * @param request request values as they were spelled, by their names in lower case. Empty text is null
 * @param excluded by table, the key of the row that counts in no aggregate
 */
public record RequestInputs(
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> request,

        @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonProperty("exclude")
        Map<String, String> excluded) {

    public static final RequestInputs NOTHING = new RequestInputs(Map.of(), Map.of());

    /**
     * The same as a client sent it, not yet checked.
     *
     * @param exclude a key, as its parts or its text, by the table's name, or by empty text where it names no table
     */
    public record Sent(Map<String, String> request, Map<String, List<String>> exclude) {

        public static final Sent NOTHING = new Sent(Map.of(), Map.of());
    }

    public static RequestInputs of(ServedView view, Dependencies dependencies, Sent sent) {
        if (sent.equals(Sent.NOTHING) && dependencies.request().isEmpty()) {
            return NOTHING;
        }
        Map<String, String> request = new TreeMap<>();
        Set<String> declared = sent.request.isEmpty() ? Set.of() : view.requestNames();
        sent.request.forEach((name, text) -> {
            if (!declared.contains(Words.lower(name))) {
                throw UserError.invalid(
                        "unknown_request_value",
                        "a request value that " + view.name() + " declares",
                        UserError.quote(name),
                        Spelling.suggest(name, declared));
            }
            putOnce(request, Words.lower(name), text);
        });
        Map<String, String> excluded = new TreeMap<>();
        sent.exclude.forEach((name, parts) -> {
            StoredTable table =
                    name.isEmpty() ? onlyCounted(dependencies) : view.catalog().table(name);
            List<Column> key = table.contract().key();
            boolean joined = key.size() > 1 && parts.size() == 1;
            putOnce(excluded, table.name(), table.contract().rowKey(joined ? Keys.split(parts.get(0)) : parts));
        });
        RequestInputs inputs = new RequestInputs(request, excluded);
        dependencies.request().forEach(inputs::value);
        return inputs;
    }

    private static void putOnce(Map<String, String> values, String name, String value) {
        if (values.put(name, value) != null) {
            throw UserError.invalidParameter("one value for " + name, "two", "Give it once.");
        }
    }

    /** The key of one table is most likely a key of another too, and would exclude the wrong row. */
    private static StoredTable onlyCounted(Dependencies dependencies) {
        List<StoredTable> tables = dependencies.counted();
        if (tables.size() != 1) {
            throw UserError.invalidParameter(
                    "the table of the row to exclude",
                    "none, and these features aggregate " + tables.size() + " tables",
                    "Write it like exclude.payments=17, or in a body {\"exclude\": {\"payments\": 17}}.");
        }
        return tables.get(0);
    }

    /** A request value as canonical text. */
    public @Nullable String value(Dependencies.RequestValue wanted) {
        String text = request.get(Words.lower(wanted.name()));
        if (text == null) {
            throw UserError.invalid(
                    "missing_request_value",
                    "the request value " + wanted.name(),
                    "none",
                    "Send it, empty if it is null, or ask only for features that do not read it.");
        }
        try {
            return text.isEmpty() ? null : Values.parse(wanted.type(), text);
        } catch (BadValue e) {
            throw UserError.invalid(
                    "invalid_request_value",
                    "a value of type " + wanted.type() + " for " + wanted.name(),
                    UserError.quote(text) + ", which " + e.reason(),
                    "Correct the value.");
        }
    }

    /** Without the request values that a view would refuse as unknown. */
    public RequestInputs takenBy(ServedView view) {
        Map<String, String> declared = new TreeMap<>(request);
        declared.keySet().retainAll(view.requestNames());
        return new RequestInputs(declared, excluded);
    }
}
