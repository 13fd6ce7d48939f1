package dev.stichtag.server.api;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.project.view.FeatureSet;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The online protocol of Feast's feature server. */
@Path("/get-online-features")
@Produces(MediaType.APPLICATION_JSON)
@RegisterForReflection
public class FeastRoutes {
    /** @param set the feature set that it is a part of */
    private record Reference(
            String view, List<String> features, @Nullable FeatureSet set) {}

    public record FeastAnswer(FeastMetadata metadata, List<FeastColumn> results) {}

    public record FeastMetadata(List<String> featureNames) {}

    public record FeastColumn(List<@Nullable Object> values, List<String> statuses, List<String> eventTimestamps) {}

    @POST
    @RolesAllowed({"read", DataAccess.ROLE})
    public Uni<RestResponse<FeastAnswer>> get(@BeanParam RouteCall call) {
        return answer(call, DecimalForm.STRING);
    }

    static Uni<RestResponse<FeastAnswer>> answer(RouteCall call, DecimalForm byDefault) {
        QueryParameters parameters = call.timedParameters("decimals", "effective_at");
        DecimalForm decimals = parameters.decimals(byDefault);
        DataAccess access = call.access();
        return JsonBody.read(call.context().request()).flatMap(body -> {
            JsonBody entities = JsonBody.of(body.fields().get("entities"), "entities");
            int pairs = (int) Math.min(
                    FeatureRequests.MAX_ENTITIES,
                    entityCount(entities) * (1L + body.list("features").size()));
            return access.services()
                    .reads()
                    .features()
                    .answer(
                            parameters.when(),
                            pairs,
                            definition -> requests(references(body, definition), entities, access))
                    .map(result -> response(body, entities, decimals, result));
        });
    }

    private static List<Serving.Request> requests(List<Reference> references, JsonBody entities, DataAccess access) {
        int count = entityCount(entities);
        if ((long) count * references.size() > FeatureRequests.MAX_ENTITIES) {
            throw JsonBody.tooLarge("up to " + FeatureRequests.MAX_ENTITIES + " pairs of an entity and a view");
        }
        references.forEach(reference -> access.view(reference.view));
        return references.stream()
                .flatMap(reference -> IntStream.range(0, count)
                        .mapToObj(row -> new Serving.Request(
                                reference.view,
                                view -> entity(entities, view, reference.set, row),
                                reference.features,
                                RequestParser.inEntities(entities, row))))
                .toList();
    }

    private static RestResponse<FeastAnswer> response(
            JsonBody body, JsonBody entities, DecimalForm decimals, Serving.Answers result) {
        int count = entityCount(entities);
        List<String> names = new ArrayList<>(entities.fields().keySet());
        List<FeastColumn> columns = new ArrayList<>(names.stream()
                .map(name ->
                        column(entities.list(name), Collections.nCopies(count, "PRESENT"), Instant.EPOCH.toString()))
                .toList());

        for (int first = 0; first < result.answers().size(); first += count) {
            List<Serving.Answer> answers = result.answers().subList(first, first + count);
            for (int f = 0; f < answers.get(0).features().size(); f++) {
                String name =
                        (body.flag("full_feature_names") ? answers.get(0).view().name() + "__" : "")
                                + answers.get(0).features().get(f).name();
                if (names.contains(name)) {
                    throw UserError.invalid(
                            "feature_name_collision",
                            "features with different names",
                            UserError.quote(name) + " twice",
                            "Set full_feature_names to true.");
                }
                names.add(name);
                columns.add(featureColumn(
                        answers, f, decimals, Micros.text(result.snapshot().edgeMicros())));
            }
        }
        String caveats = result.answers().stream()
                .flatMap(answer -> answer.caveats().stream())
                .map(caveat -> Words.of(caveat.code()))
                .distinct()
                .collect(Collectors.joining(", "));
        // Feast's clients parse the body strictly, so what is ours goes in headers.
        return RestResponse.ResponseBuilder.ok(new FeastAnswer(new FeastMetadata(names), columns))
                .header(TrainingRoutes.RECEIPT, result.snapshot().receipt().toString())
                .header("Stichtag-Caveats", caveats.isEmpty() ? null : caveats)
                .build();
    }

    private static int entityCount(JsonBody entities) {
        Set<Integer> sizes = entities.fields().keySet().stream()
                .map(name -> entities.list(name).size())
                .collect(Collectors.toSet());
        if (sizes.size() != 1 || sizes.contains(0)) {
            throw JsonBody.wrong("entities", "arrays of one length above 0, by column");
        }
        return sizes.iterator().next();
    }

    /** In the order asked for. Neighbours of one view are read together. A feature service is a feature set, or a whole view. */
    private static List<Reference> references(JsonBody body, Definition definition) {
        if (body.text("feature_service") != null) {
            String name = body.required("feature_service");
            if (!name.contains(FeatureSet.VERSION_MARK)) {
                return List.of(new Reference(name, List.of(), null));
            }
            FeatureSet set = definition.catalog().catalog().featureSet(name);
            return set.features().entrySet().stream()
                    .map(view -> new Reference(view.getKey(), view.getValue(), set))
                    .toList();
        }
        List<Reference> references = new ArrayList<>();
        for (String text : body.texts("features")) {
            String[] parts = text.split(":", 2);
            if (parts.length != 2) {
                throw UserError.invalid(
                        "invalid_body", "a feature as view:feature", UserError.quote(text), "Put its view before it.");
            }
            if (references.isEmpty()
                    || !references.get(references.size() - 1).view.equals(parts[0])) {
                references.add(new Reference(parts[0], new ArrayList<>(), null));
            }
            references.get(references.size() - 1).features.add(parts[1]);
        }
        if (references.isEmpty()) {
            throw JsonBody.wrong("features", "an array of view:feature");
        }
        return references;
    }

    private static List<String> entity(JsonBody entities, ServedView view, @Nullable FeatureSet set, int row) {
        return view.view().entityNames().stream()
                .map(column -> {
                    String usual = set == null ? column : set.entityName(view.name(), column);
                    String name = Stream.of(
                                    view.name() + "." + column,
                                    usual.equals(column) ? view.name() + "_" + column : usual,
                                    usual)
                            .filter(entities.fields()::containsKey)
                            .findFirst()
                            .orElseThrow(() -> JsonBody.wrong("entities." + usual, "the entities of " + view.name()));
                    return JsonBody.scalar(entities.list(name).get(row), "entities." + name + "[" + row + "]");
                })
                .toList();
    }

    private static FeastColumn featureColumn(
            List<Serving.Answer> answers, int index, DecimalForm decimals, String time) {
        TypedFeature feature = answers.get(0).features().get(index);
        List<@Nullable Object> values = new ArrayList<>();
        List<String> statuses = new ArrayList<>();
        for (Serving.Answer answer : answers) {
            String value = answer.result().values().get(index);
            Object json = decimals.toJson(feature, value);
            values.add(json);
            // Feast's client fails on a present value from which it cannot tell the type.
            boolean present = json != null && !json.equals(List.of()) && !json.equals(Map.of());
            statuses.add(present ? "PRESENT" : answer.result().seen() ? "NULL_VALUE" : "NOT_FOUND");
        }
        return column(values, statuses, time);
    }

    private static FeastColumn column(List<?> values, List<String> statuses, String time) {
        return new FeastColumn(new ArrayList<>(values), statuses, Collections.nCopies(values.size(), time));
    }
}
