package dev.stichtag.server.api;

import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.value.Json;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the request values and the rows to exclude, in each form in which a client sends them. */
final class RequestParser {

    private static final String REQUEST = "request";
    private static final String EXCLUDE = "exclude";

    private RequestParser() {}

    /** For a route that also takes {@code effective_at}, {@code request.<name>}, {@code exclude} and {@code exclude.<table>}. */
    static QueryParameters parameters(RouteCall call, String... allowed) {
        List<String> all = new ArrayList<>(List.of(allowed));
        all.add(EXCLUDE);
        all.add("effective_at");
        all.addAll(names(call.uri().getQueryParameters().keySet()));
        return call.timedParameters(all.toArray(String[]::new));
    }

    private static List<String> names(Set<String> given) {
        return given.stream()
                .filter(name ->
                        name.equals(EXCLUDE) || name.startsWith(EXCLUDE + ".") || name.startsWith(REQUEST + "."))
                .toList();
    }

    static Serving.Request inQuery(
            String view, List<String> entity, List<String> features, QueryParameters parameters) {
        Map<String, @Nullable Object> request = new HashMap<>();
        Map<String, @Nullable Object> exclude = new HashMap<>();
        for (String name : names(parameters.names())) {
            (name.startsWith(REQUEST) ? request : exclude)
                    .put(name.equals(EXCLUDE) ? "" : name.substring(name.indexOf('.') + 1), parameters.text(name));
        }
        return new Serving.Request(view, served -> entity, features, sent(request, exclude));
    }

    /** From the members {@code request} and {@code exclude}. */
    static Function<ServedView, RequestInputs.Sent> inBody(JsonBody item) {
        Object request = item.fields().get(REQUEST);
        Object exclude = item.fields().get(EXCLUDE);
        Map<String, @Nullable Object> byTable = Json.object(exclude);
        return sent(
                request == null
                        ? Map.of()
                        : JsonBody.of(request, item.path() + REQUEST).fields(),
                byTable != null ? byTable : exclude == null ? Map.of() : Map.of("", exclude));
    }

    /** The same for the views of a feature set, each of which gets the request values that it declares. */
    static Function<ServedView, RequestInputs.Sent> forSeveralViews(JsonBody item, List<ServedView> views) {
        RequestInputs.Sent all = inBody(item).apply(views.get(0));
        if (all.exclude().containsKey("")) {
            throw JsonBody.wrong(item.path() + EXCLUDE, "an object of keys by table");
        }
        for (String name : all.request().keySet()) {
            if (views.stream().noneMatch(view -> view.requestNames().contains(Words.lower(name)))) {
                throw UserError.invalid(
                        "unknown_request_value",
                        "a request value of the feature set's views",
                        UserError.quote(name),
                        Spelling.suggest(
                                name,
                                views.stream()
                                        .flatMap(view -> view.requestNames().stream())
                                        .distinct()
                                        .toList()));
            }
        }
        return view -> {
            Map<String, String> declared = new HashMap<>(all.request());
            declared.keySet().removeIf(name -> !view.requestNames().contains(Words.lower(name)));
            return new RequestInputs.Sent(declared, all.exclude());
        };
    }

    /** From one row of Feast's entities, where a request value may also stand under its bare name. */
    static Function<ServedView, RequestInputs.Sent> inEntities(JsonBody entities, int row) {
        return view -> {
            Set<String> declared = view.requestNames();
            Map<String, @Nullable Object> request = new HashMap<>();
            Map<String, @Nullable Object> exclude = new HashMap<>();
            for (String column : entities.fields().keySet()) {
                String name = Words.lower(column);
                Object value = entities.list(column).get(row);
                if (name.equals(EXCLUDE) && !view.view().entityNames().contains(column)) {
                    // It would apply to every view that is asked for, whatever its table.
                    throw JsonBody.wrong("entities.exclude", "exclude.<table>");
                } else if (name.startsWith(EXCLUDE + ".")) {
                    exclude.put(column.substring(EXCLUDE.length() + 1), value);
                } else if (name.startsWith(REQUEST + ".") && declared.contains(name.substring(REQUEST.length() + 1))) {
                    request.put(name.substring(REQUEST.length() + 1), value);
                } else if (declared.contains(name) && !request.containsKey(name)) {
                    request.put(name, value);
                }
            }
            return sent(request, exclude).apply(view);
        };
    }

    private static Function<ServedView, RequestInputs.Sent> sent(
            Map<String, @Nullable Object> request, Map<String, @Nullable Object> exclude) {
        RequestInputs.Sent sent = new RequestInputs.Sent(new HashMap<>(), new HashMap<>());
        request.forEach((name, value) -> sent.request()
                .put(
                        name,
                        value == null
                                ? ""
                                : value instanceof Map<?, ?> || value instanceof List<?>
                                        ? Json.write(value)
                                        : value.toString()));
        exclude.forEach((table, key) -> {
            if (key != null && !key.equals("")) {
                sent.exclude()
                        .put(
                                table,
                                (key instanceof List<?> parts ? parts : List.of(key))
                                        .stream()
                                                .map(part -> JsonBody.scalar(part, EXCLUDE))
                                                .toList());
            }
        });
        return view -> sent;
    }
}
