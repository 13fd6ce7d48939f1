package dev.stichtag.feature;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.KnownEntities;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.history.StoredTable;
import dev.stichtag.value.Fields;
import dev.stichtag.value.UserError;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Answers requests for features, any number of them from one batch of the store and under one receipt. */
public final class Serving {
    private static final int MOST_SELECTIONS = 1000;

    /** The entities that may be waiting at once. A request counts as so many more, which allows about 500 small ones. */
    private static final int CAPACITY = 30_000;

    private static final int LOAD_OF_REQUEST = 56;

    private final Map<Chosen, Selection> selections = new ConcurrentHashMap<>();
    private final AtomicInteger load = new AtomicInteger();
    private final Definitions definitions;
    private final ReadSnapshots snapshots;
    private final Evaluator evaluator;

    /**
     * @param entity its parts, as the user spelled them, given the view
     * @param features none for all; without any request value, for all that read none
     * @param sent what else the user sent, given the view
     */
    public record Request(
            String view,
            Function<ServedView, List<String>> entity,
            List<String> features,
            Function<ServedView, RequestInputs.Sent> sent) {

        public Request(String view, Function<ServedView, List<String>> entity, List<String> features) {
            this(view, entity, features, served -> RequestInputs.Sent.NOTHING);
        }
    }

    public record Answer(
            ServedView view,
            String entity,
            RequestInputs inputs,
            List<TypedFeature> features,
            FeatureResult result,
            List<Caveat> caveats) {

        public FeatureValues describe(DecimalForm decimals) {
            Fields values = new Fields();
            IntStream.range(0, features.size())
                    .forEach(i -> values.put(
                            features.get(i).name(),
                            decimals.toJson(features.get(i), result.values().get(i))));
            return new FeatureValues(view.name(), entity, inputs, values, Caveat.distinct(caveats));
        }
    }

    public record Answers(ReadSnapshot snapshot, List<Answer> answers) {
        public OneResult one(DecimalForm decimals) {
            return new OneResult(answers.get(0).describe(decimals), snapshot.time());
        }

        public Results all(DecimalForm decimals) {
            return new Results(
                    answers.stream().map(answer -> answer.describe(decimals)).toList(), snapshot.time());
        }
    }

    public record FeatureValues(
            String view,
            String entity,
            @JsonUnwrapped RequestInputs inputs,
            Map<String, @Nullable Object> values,
            List<Caveat> caveats) {}

    public record OneResult(
            @JsonUnwrapped FeatureValues result,
            @JsonUnwrapped AnswerTime time) {}

    public record Results(
            List<FeatureValues> results, @JsonUnwrapped AnswerTime time) {}

    /** Some features of a view, with all that can be worked out before an entity is named. */
    private record Selection(
            ServedView view,
            List<TypedFeature> features,
            Dependencies dependencies,
            RequestValidator validator,
            KnownEntities entities) {}

    private record Chosen(ServedView view, List<String> names, boolean hasRequestValues) {}

    public Serving(Definitions definitions, ReadSnapshots snapshots, Evaluator evaluator) {
        this.definitions = definitions;
        this.snapshots = snapshots;
        this.evaluator = evaluator;
    }

    /** One answer for each request, in their order. Past its capacity it refuses at once, since a late score is of no use. */
    public Uni<Answers> answer(ReadTime when, List<Request> requests) {
        return answer(when, requests.size(), definition -> requests);
    }

    /** The same for requests that depend on the definition which answers, as those for a feature set do. */
    public Uni<Answers> answer(ReadTime when, int entityCount, Function<Definition, List<Request>> requests) {
        int own = LOAD_OF_REQUEST + entityCount;
        return Uni.createFrom()
                .deferred(() -> load.addAndGet(own) <= CAPACITY
                        ? read(when, requests)
                        : Uni.createFrom()
                                .<Answers>failure(UserError.unavailable(
                                        "busy",
                                        "a pod with room for a request",
                                        "one with all that it can take",
                                        "Try again shortly, or add pods.")))
                .onTermination()
                .invoke(() -> load.addAndGet(-own));
    }

    private Uni<Answers> read(ReadTime when, Function<Definition, List<Request>> asked) {
        List<Request> requests = new ArrayList<>();
        List<Selection> chosen = new ArrayList<>();
        return snapshots
                .resolve(when, definition -> {
                    Map<Integer, StoredTable> tables = new TreeMap<>();
                    requests.addAll(asked.apply(definition));
                    for (Request request : requests) {
                        Selection selection = select(definition, request);
                        chosen.add(selection);
                        selection.dependencies.tables().forEach(table -> tables.put(table.id(), table));
                    }
                    return List.copyOf(tables.values());
                })
                .flatMap(snapshot -> {
                    List<Evaluator.Task> tasks = new ArrayList<>(requests.size());
                    for (Selection selection : chosen) {
                        tasks.add(task(selection, requests.get(tasks.size()), snapshot));
                    }
                    return evaluator.evaluate(tasks).flatMap(results -> answers(snapshot, chosen, tasks, results));
                });
    }

    /** What a request asks of the engine, for a caller that evaluates many under instants of their own. */
    public Evaluator.Task task(ReadSnapshot snapshot, Request request) {
        return task(select(snapshot.definition(), request), request, snapshot);
    }

    private Selection select(Definition definition, Request request) {
        ServedView view = definitions.view(definition, request.view);
        if (selections.size() > MOST_SELECTIONS) {
            selections.clear();
        }
        return selections.computeIfAbsent(
                new Chosen(
                        view,
                        request.features,
                        !request.sent.apply(view).request().isEmpty()),
                chosen -> {
                    List<TypedFeature> all = view.features(chosen.names);
                    List<TypedFeature> plain =
                            chosen.hasRequestValues || !chosen.names.isEmpty() ? all : view.featuresWithoutRequest();
                    List<TypedFeature> features = plain.isEmpty() ? all : plain;
                    definition.redaction().require(view, features);
                    return new Selection(
                            view,
                            features,
                            new Dependencies(view, features),
                            new RequestValidator(definition, view),
                            evaluator.entities(definition, view));
                });
    }

    private static Evaluator.Task task(Selection selection, Request request, ReadSnapshot snapshot) {
        ServedView view = selection.view;
        FeatureQuery query = FeatureQuery.at(view.entity(request.entity.apply(view)), snapshot)
                .with(RequestInputs.of(view, selection.dependencies, request.sent.apply(view)));
        selection.validator.check(query.entity(), query.inputs());
        return new Evaluator.Task(view, selection.features, query);
    }

    private static Uni<Answers> answers(
            ReadSnapshot snapshot, List<Selection> chosen, List<Evaluator.Task> tasks, List<FeatureResult> results) {
        List<Answer> answers = new ArrayList<>(results.size());
        Map<KnownEntities, List<Answer>> unproven = new HashMap<>();
        for (FeatureResult result : results) {
            Selection selection = chosen.get(answers.size());
            FeatureQuery query = tasks.get(answers.size()).query();
            Answer answer = new Answer(
                    selection.view,
                    query.entity(),
                    query.inputs(),
                    selection.features,
                    result.orThrow(),
                    result.caveats(selection.dependencies, snapshot::coverage, query));
            answers.add(answer);
            if (!selection.entities.isShownBy(result) && !selection.entities.isSureOf(KnownEntities.Asked.of(query))) {
                unproven.computeIfAbsent(selection.entities, none -> new ArrayList<>())
                        .add(answer);
            }
        }
        Uni<Answers> whole = Uni.createFrom().item(new Answers(snapshot, answers));
        for (Map.Entry<KnownEntities, List<Answer>> each : unproven.entrySet()) {
            Function<Answer, KnownEntities.Asked> asked =
                    answer -> new KnownEntities.Asked(answer.entity, snapshot.known());
            whole = whole.call(() -> each.getKey()
                    .unknownAmong(each.getValue().stream().map(asked).toList())
                    .invoke(unknown -> each.getValue().stream()
                            .filter(answer -> unknown.contains(asked.apply(answer)))
                            .forEach(answer -> answer.caveats.add(each.getKey().caveat()))));
        }
        return whole;
    }
}
