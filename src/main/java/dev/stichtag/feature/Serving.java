package dev.stichtag.feature;

import dev.stichtag.change.Fields;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Answers requests for features, any number of them from one batch of the store and under one receipt. */
public final class Serving {
    private final Definitions definitions;
    private final Moments moments;
    private final Evaluator evaluator;

    /**
     * @param entity its parts, as the user spelled them, given the view
     * @param features none for all
     */
    public record Request(String view, Function<ServedView, List<String>> entity, List<String> features) {}

    public record Answer(
            ServedView view, String entity, List<TypedFeature> features, Reading reading, List<Caveat> caveats) {
        public Fields toJson() {
            Fields values = new Fields();
            IntStream.range(0, features.size())
                    .forEach(i -> values.put(
                            features.get(i).name(),
                            features.get(i).toJson(reading.values().get(i))));
            return Fields.of("view", view.name())
                    .and("entity", entity)
                    .and("values", values)
                    .and("caveats", Caveat.toJson(caveats));
        }
    }

    public record Answers(Moment moment, List<Answer> answers) {}

    private record Group(
            ServedView view, List<TypedFeature> features, List<Integer> indexes, List<Question> questions) {}

    public Serving(Definitions definitions, Moments moments, Evaluator evaluator) {
        this.definitions = definitions;
        this.moments = moments;
        this.evaluator = evaluator;
    }

    /** One answer for each request, in their order. */
    public Uni<Answers> answer(When when, List<Request> requests) {
        return moments.resolve(
                        when,
                        definition -> requests.stream()
                                .map(Request::view)
                                .distinct()
                                .map(view -> definitions.view(definition, view).table())
                                .toList())
                .flatMap(moment -> answer(moment, requests));
    }

    private Uni<Answers> answer(Moment moment, List<Request> requests) {
        Map<List<Object>, Group> groups = new LinkedHashMap<>();
        for (int i = 0; i < requests.size(); i++) {
            Request request = requests.get(i);
            ServedView view = definitions.view(moment.definition(), request.view);
            Group group = groups.computeIfAbsent(
                    List.of(view.name(), request.features),
                    key -> new Group(view, view.features(request.features), new ArrayList<>(), new ArrayList<>()));
            group.indexes.add(i);
            group.questions.add(Question.at(view.entity(request.entity.apply(view)), moment));
        }
        Answer[] answers = new Answer[requests.size()];
        List<Uni<List<Reading>>> reads = groups.values().stream()
                .map(group -> evaluator
                        .evaluate(group.view, group.features, group.questions)
                        .invoke(readings -> {
                            for (int i = 0; i < readings.size(); i++) {
                                Question question = group.questions.get(i);
                                answers[group.indexes.get(i)] = new Answer(
                                        group.view,
                                        question.entity(),
                                        group.features,
                                        readings.get(i),
                                        readings.get(i)
                                                .caveats(
                                                        moment.coverage(group.view.table()), group.features, question));
                            }
                        }))
                .toList();
        return Uni.join()
                .all(reads)
                .usingConcurrencyOf(2)
                .andFailFast()
                .map(done -> new Answers(moment, List.of(answers)));
    }
}
