package dev.stichtag.feature;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Fields;
import dev.stichtag.change.Micros;
import dev.stichtag.change.Values;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.Grouping;
import dev.stichtag.history.Provenance;
import dev.stichtag.project.Aggregate;
import dev.stichtag.store.Known;
import dev.stichtag.store.Store;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Explains one value: the changes that make it up, and the steps by which it came to be. Not for the event loop. */
public final class Lineage {
    private static final int CAUSES_PER_STEP = 100;

    /**
     * The instants at which a value can have changed, newest first. Sides that cancel, as those of an update to another
     * column do, are no cause.
     */
    private static final String INSTANTS = """
            SELECT at_us, count(*), (array_agg(kind ORDER BY kind, length(key), key, seq))[:%2$d], (array_agg(key ORDER BY kind, length(key), key, seq))[:%2$d],
                   (array_agg(seq ORDER BY kind, length(key), key, seq))[:%2$d]
            FROM (SELECT DISTINCT e.at_us, e.kind, s.key, e.seq
                  FROM %1$s s, LATERAL (VALUES
                      (greatest(s.at_us, s.from_us), CASE WHEN s.at_us >= s.from_us THEN 'change' ELSE 'entry' END,
                       CASE WHEN s.at_us >= s.from_us THEN s.change_seq ELSE s.seq END, s.weight),
                      (s.until_us, 'expiry', s.seq, -s.weight)) e (at_us, kind, seq, weight)
                  WHERE s.counted AND greatest(s.at_us, s.from_us) < s.until_us AND e.at_us < $3
                  GROUP BY e.at_us, e.kind, s.key, e.seq, s.argument, s.placement HAVING sum(e.weight) <> 0) c
            GROUP BY at_us ORDER BY at_us DESC LIMIT $4""";

    private final Store store;
    private final Serving serving;
    private final Evaluator evaluator;

    /**
     * @param skipped how many changes earlier pages had
     * @param beforeMicros the timeline ends before this instant
     */
    public record Page(int limit, long skipped, @Nullable Long beforeMicros) {}

    public Lineage(Store store, Serving serving, Evaluator evaluator) {
        this.store = store;
        this.serving = serving;
        this.evaluator = evaluator;
    }

    public Fields of(String viewName, List<String> entityParts, String featureName, When when, Page page) {
        Serving.Answers answers = serving.answer(
                        when, List.of(new Serving.Request(viewName, view -> entityParts, List.of(featureName))))
                .await()
                .indefinitely();
        Serving.Answer answer = answers.answers().get(0);
        TypedFeature feature = answer.features().get(0);
        Question question = Question.at(answer.entity(), answers.moment());
        List<Fields> changes = changes(answer.view(), feature, question, page);
        List<Fields> steps = timeline(answer.view(), feature, question, page);
        List<Fields> timeline = new ArrayList<>(steps.subList(0, Math.min(steps.size(), page.limit)));
        Collections.reverse(timeline);
        return answers.moment()
                .sign(Fields.of("view", answer.view().name())
                        .and("entity", answer.entity())
                        .and("feature", feature.name())
                        .and("value", feature.toJson(answer.reading().values().get(0)))
                        .and("changes", changes.stream().limit(page.limit).toList())
                        .and("next", changes.size() > page.limit ? Long.toString(page.skipped + page.limit) : null)
                        .and("timeline", timeline)
                        .and(
                                "earlier",
                                steps.size() > page.limit ? timeline.get(0).get("at") : null)
                        .and("caveats", Caveat.toJson(answer.caveats())));
    }

    /** Gives one more than the limit if there are more. */
    private List<Fields> changes(ServedView view, TypedFeature feature, Question question, Page page) {
        ReadSql read = new ReadSql(view, List.of(feature), ReadSql.Mode.FROM_DELTAS);
        String argument = new FeatureSql(view, feature).argument();
        List<Object> parameters = new ArrayList<>(List.of(Question.parameters(List.of(question))));
        parameters.addAll(List.of(page.skipped, page.limit + 1L));
        List<Row> rows = store.rows(
                """
                        SELECT "$key", "$seq", "$superseded", %s FROM %s CROSS JOIN LATERAL (SELECT * FROM %s x OFFSET 0) x
                        WHERE CASE WHEN %s THEN %s END ORDER BY "$event", length("$key"), "$key", "$position" OFFSET $7 LIMIT $8""".formatted(
                                SqlTypes.toText(argument, feature.argument()),
                                read.questions(),
                                read.rows(List.of(feature)),
                                read.counts(feature),
                                feature.feature().aggregate() == Aggregate.ROW ? "true" : argument + " IS NOT NULL"),
                parameters.toArray());
        Map<ChangeId, Fields> origins = Provenance.of(
                store,
                view.table(),
                rows.stream()
                        .map(row -> new ChangeId(row.getString(0), row.getInteger(1)))
                        .toList());
        return rows.stream()
                .map(row -> requireNonNull(origins.get(new ChangeId(row.getString(0), row.getInteger(1))))
                        .and(
                                "value",
                                Values.toJson(
                                        feature.argument(),
                                        TypedFeature.canonical(feature.argument(), row.getString(3))))
                        .and("superseded", row.getBoolean(2)))
                .toList();
    }

    /** Newest first. Gives more than the limit if there are more. */
    private List<Fields> timeline(ServedView view, TypedFeature feature, Question question, Page page) {
        String statement = INSTANTS.formatted(
                new FeatureSql(view, feature).spans("d.entity = $1 AND " + Known.by("d.batch_id", "$2")),
                CAUSES_PER_STEP);
        long last = feature.feature().window() == null
                ? Math.min(question.visibleMicros(), Micros.END_OF_TIME)
                : question.edgeMicros();
        long before = Math.min(last + 1, Objects.requireNonNullElse(page.beforeMicros, Long.MAX_VALUE));
        List<Fields> steps = new ArrayList<>();
        while (steps.size() <= page.limit) {
            List<Row> instants = store.rows(
                    statement, Grouping.stored(question.entity()), question.known(), before, page.limit + 1L);
            List<Reading> readings = evaluator
                    .evaluate(
                            view,
                            List.of(feature),
                            instants.stream()
                                    .flatMap(row -> Stream.of(row.getLong(0) - 1, row.getLong(0)))
                                    .map(micros -> Question.at(question.entity(), micros, question.known()))
                                    .toList())
                    .await()
                    .indefinitely();
            Map<ChangeId, Fields> origins = Provenance.of(
                    store,
                    view.table(),
                    instants.stream().flatMap(row -> causes(row).stream()).toList());
            for (int i = 0; i < instants.size(); i++) {
                String old = readings.get(2 * i).values().get(0);
                String now = readings.get(2 * i + 1).values().get(0);
                before = instants.get(i).getLong(0);
                if (!Objects.equals(old, now)) {
                    steps.add(step(instants.get(i), feature.toJson(old), feature.toJson(now), origins));
                }
            }
            if (instants.size() <= page.limit) {
                break;
            }
        }
        return steps;
    }

    private static Fields step(Row instant, @Nullable Object old, @Nullable Object now, Map<ChangeId, Fields> origins) {
        List<ChangeId> ids = causes(instant);
        List<Fields> causes = IntStream.range(0, ids.size())
                .mapToObj(i -> Fields.of("cause", instant.getArrayOfStrings(2)[i])
                        .and(requireNonNull(origins.get(ids.get(i)))))
                .toList();
        return Fields.of("at", Micros.text(instant.getLong(0)))
                .and("old_value", old)
                .and("new_value", now)
                .and("causes", causes)
                .and("cause_count", instant.getLong(1));
    }

    private static List<ChangeId> causes(Row instant) {
        String[] keys = instant.getArrayOfStrings(3);
        Integer[] seqs = instant.getArrayOfIntegers(4);
        return IntStream.range(0, keys.length)
                .mapToObj(i -> new ChangeId(keys[i], seqs[i]))
                .toList();
    }
}
