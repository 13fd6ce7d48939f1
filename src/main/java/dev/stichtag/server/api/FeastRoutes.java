package dev.stichtag.server.api;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriInfo;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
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
    private final Lifecycle lifecycle;

    /** As numbers, they keep all their digits. */
    enum Decimals {
        STRING,
        NUMBER
    }

    private record Reference(String view, List<String> features) {}

    public record FeastAnswer(FeastMetadata metadata, List<FeastColumn> results) {}

    public record FeastMetadata(List<String> featureNames) {}

    public record FeastColumn(List<@Nullable Object> values, List<String> statuses, List<String> eventTimestamps) {}

    FeastRoutes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @POST
    @RolesAllowed("read")
    public Uni<RestResponse<FeastAnswer>> get(@Context UriInfo uri, @Context HttpServerRequest request) {
        return answer(uri, request, Decimals.STRING);
    }

    Uni<RestResponse<FeastAnswer>> answer(UriInfo uri, HttpServerRequest request, Decimals byDefault) {
        QueryParameters parameters = QueryParameters.timed(uri, "decimals", "effective_at");
        boolean numbers =
                Objects.requireNonNullElse(parameters.choice("decimals", Decimals.class), byDefault) == Decimals.NUMBER;
        return JsonBody.read(request).flatMap(body -> answer(body, parameters.when(), numbers));
    }

    private Uni<RestResponse<FeastAnswer>> answer(JsonBody body, ReadTime when, boolean numbers) {
        JsonBody entities = JsonBody.of(body.fields().get("entities"), "entities");
        int count = entityCount(entities);
        List<Reference> references = references(body);
        if ((long) count * references.size() > FeatureRoutes.MAX_ENTITIES) {
            throw JsonBody.tooLarge("up to " + FeatureRoutes.MAX_ENTITIES + " pairs of an entity and a view");
        }
        List<Serving.Request> requests = references.stream()
                .flatMap(reference -> IntStream.range(0, count)
                        .mapToObj(row -> new Serving.Request(
                                reference.view,
                                view -> entity(entities, view, row),
                                reference.features,
                                RequestParser.inEntities(entities, row))))
                .toList();
        return lifecycle
                .services()
                .reads()
                .features()
                .answer(when, requests)
                .map(result -> response(body, entities, numbers, result));
    }

    private static RestResponse<FeastAnswer> response(
            JsonBody body, JsonBody entities, boolean numbers, Serving.Answers result) {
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
                        answers, f, numbers, Micros.text(result.snapshot().edgeMicros())));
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

    /** In the order asked for. Neighbours of one view are read together. A view stands in for a feature service. */
    private static List<Reference> references(JsonBody body) {
        if (body.text("feature_service") != null) {
            return List.of(new Reference(body.required("feature_service"), List.of()));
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
                references.add(new Reference(parts[0], new ArrayList<>()));
            }
            references.get(references.size() - 1).features.add(parts[1]);
        }
        if (references.isEmpty()) {
            throw JsonBody.wrong("features", "an array of view:feature");
        }
        return references;
    }

    private static List<String> entity(JsonBody entities, ServedView view, int row) {
        return view.view().entityNames().stream()
                .map(column -> {
                    String name = Stream.of(view.name() + "." + column, view.name() + "_" + column, column)
                            .filter(entities.fields()::containsKey)
                            .findFirst()
                            .orElseThrow(() -> JsonBody.wrong("entities." + column, "the entities of " + view.name()));
                    return JsonBody.scalar(entities.list(name).get(row), "entities." + name + "[" + row + "]");
                })
                .toList();
    }

    private static FeastColumn featureColumn(List<Serving.Answer> answers, int index, boolean numbers, String time) {
        TypedFeature feature = answers.get(0).features().get(index);
        List<@Nullable Object> values = new ArrayList<>();
        List<String> statuses = new ArrayList<>();
        for (Serving.Answer answer : answers) {
            String value = answer.result().values().get(index);
            boolean numeral = numbers
                    && value != null
                    && feature.result().isNumber()
                    && Character.isDigit(value.charAt(value.length() - 1));
            values.add(numeral ? new Json.Numeral(requireNonNull(value)) : feature.toJson(value));
            statuses.add(value != null ? "PRESENT" : answer.result().seen() ? "NULL_VALUE" : "NOT_FOUND");
        }
        return column(values, statuses, time);
    }

    private static FeastColumn column(List<?> values, List<String> statuses, String time) {
        return new FeastColumn(new ArrayList<>(values), statuses, Collections.nCopies(values.size(), time));
    }
}
