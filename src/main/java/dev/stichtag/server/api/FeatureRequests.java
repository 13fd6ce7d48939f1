package dev.stichtag.server.api;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.project.view.FeatureSet;
import dev.stichtag.value.Keys;
import dev.stichtag.value.UserError;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Reads the {@code requests} of {@code POST /v1/features}, each of which names a view or a feature set. */
final class FeatureRequests {
    static final int MAX_ENTITIES = 10_000;

    private final List<JsonBody> items;
    private final DataAccess access;

    FeatureRequests(JsonBody body, DataAccess access) {
        this.access = access;
        List<?> given = body.list("requests");
        if (given.isEmpty() || given.size() > MAX_ENTITIES) {
            throw UserError.invalid(
                    "invalid_body",
                    "1 to " + MAX_ENTITIES + " requests",
                    Integer.toString(given.size()),
                    "Give each as {\"view\": …, \"entity\": …}.");
        }
        items = IntStream.range(0, given.size())
                .mapToObj(i -> JsonBody.of(given.get(i), "requests[" + i + "]"))
                .toList();
    }

    int size() {
        return items.size();
    }

    /** Those that are named, as they are spelled. */
    List<String> featureSets() {
        return items.stream()
                .map(item -> item.text("feature_set"))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    /** A feature set becomes one request for each of its views. */
    List<Serving.Request> under(Definition definition) {
        List<Serving.Request> requests = new ArrayList<>();
        for (JsonBody item : items) {
            String set = item.text("feature_set");
            if (set == null) {
                item.allowOnly("view", "entity", "features", "request", "exclude", "feature_set");
                access.view(item.required("view"));
                requests.add(new Serving.Request(
                        item.required("view"),
                        view -> entity(item, view),
                        item.texts("features"),
                        RequestParser.inBody(item)));
            } else {
                item.allowOnly("feature_set", "entity", "request", "exclude");
                requests.addAll(ofSet(item, definition.catalog().catalog().featureSet(set), definition));
            }
            if (requests.size() > MAX_ENTITIES) {
                throw JsonBody.tooLarge("up to " + MAX_ENTITIES + " pairs of an entity and a view");
            }
        }
        return requests;
    }

    private List<Serving.Request> ofSet(JsonBody item, FeatureSet set, Definition definition) {
        set.features().keySet().forEach(access::view);
        JsonBody entity = JsonBody.of(item.fields().get("entity"), item.path() + "entity")
                .allowOnly(
                        set.entityNames(definition.catalog().catalog().views()).toArray(String[]::new));
        Function<ServedView, RequestInputs.Sent> sent = RequestParser.forSeveralViews(
                item,
                set.features().keySet().stream()
                        .map(view -> requireNonNull(definition.views().get(view)))
                        .toList());
        return set.features().entrySet().stream()
                .map(each -> new Serving.Request(
                        each.getKey(),
                        view -> parts(
                                entity,
                                view.view().entityNames().stream()
                                        .map(column -> set.entityName(view.name(), column))
                                        .toList()),
                        each.getValue(),
                        sent))
                .toList();
    }

    /** One value, the parts in order, or the parts by column. */
    private static List<String> entity(JsonBody item, ServedView view) {
        Object entity = item.fields().get("entity");
        if (entity instanceof Map<?, ?>) {
            List<String> names = view.view().entityNames();
            return parts(JsonBody.of(entity, item.path() + "entity").allowOnly(names.toArray(String[]::new)), names);
        }
        if (entity instanceof List<?>) {
            return item.texts("entity");
        }
        String text = JsonBody.scalar(entity, item.path() + "entity");
        return view.view().entity().size() == 1 ? List.of(text) : Keys.split(text);
    }

    private static List<String> parts(JsonBody entity, List<String> names) {
        return names.stream()
                .map(name -> JsonBody.scalar(entity.fields().get(name), entity.path() + name))
                .toList();
    }
}
