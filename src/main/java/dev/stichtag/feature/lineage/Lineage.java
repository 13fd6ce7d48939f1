package dev.stichtag.feature.lineage;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.CountedRow;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.Fetcher;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TimelinePlan;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.engine.ViewEvaluation;
import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.feature.lineage.Explanation.Contribution;
import dev.stichtag.feature.lineage.Explanation.Input;
import dev.stichtag.feature.lineage.Explanation.InputSource;
import dev.stichtag.feature.lineage.Explanation.Period;
import dev.stichtag.feature.lineage.Explanation.StepCause;
import dev.stichtag.feature.lineage.Explanation.ValueStep;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.TableChange;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.Roles;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.PageSize;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Explains one value: the changes that make it up, and the steps by which it came to be. Not for the event loop. */
public record Lineage(StoreReader store, Serving serving, Evaluator evaluator) {
    /** Each has two values, whose size is known only once they are read. */
    private static final int STEPS_AT_ONCE = 16;

    /**
     * @param skipped how many changes earlier pages had
     * @param beforeMicros the timeline ends before this instant
     */
    public record Page(int limit, long skipped, @Nullable Long beforeMicros) {}

    record Listed<T>(List<T> items, boolean more) {}

    /** @param request for one feature */
    public Explanation of(Serving.Request request, ReadTime when, Page page) {
        return KnownAt.despiteRewrites(store, () -> explain(request, when, page));
    }

    private Explanation explain(Serving.Request request, ReadTime when, Page page) {
        Serving.Answers answers = serving.answer(when, List.of(request)).await().indefinitely();
        Serving.Answer answer = answers.answers().get(0);
        TypedFeature feature = answer.features().get(0);
        FeatureQuery query =
                FeatureQuery.at(answer.entity(), answers.snapshot()).with(answer.inputs());
        List<Caveat> caveats = new ArrayList<>(answer.caveats());
        boolean derived = feature.feature().isDerived();
        Contributions rows =
                derived ? null : new Contributions(store, answer.view().plan(feature, query));
        Listed<Contribution> changes =
                rows == null ? new Listed<>(List.of(), false) : rows.page(query, page, evaluator.open(query.known()));
        Contributions.Unmatched unmatched = rows == null || page.skipped > 0
                ? Contributions.Unmatched.NONE
                : rows.unmatched(query, page, evaluator.open(query.known()));
        Listed<Period> periods =
                feature.feature().isOverTimeline() ? periods(answer.view(), feature, query, page) : null;
        Listed<ValueStep> steps = derived
                ? new Listed<>(List.of(), false)
                : timeline(answer.view(), feature, query, page, answers.snapshot(), caveats);
        List<ValueStep> timeline = new ArrayList<>(steps.items);
        Collections.reverse(timeline);

        if (!timeline.isEmpty()) {
            // A step shows the value just before it, too.
            long reach = Micros.of(timeline.get(0).at()) - 1;
            new Dependencies(answer.view(), List.of(feature))
                    .tables()
                    .forEach(table -> caveats.addAll(
                            answers.snapshot().coverage(table).reconstructed(query.visibleMicros(), reach)));
        }
        return new Explanation(
                answer.view().name(),
                answer.entity(),
                answer.inputs(),
                feature.name(),
                definition(answer.view(), feature),
                feature.toJson(answer.result().values().get(0)),
                derived ? inputs(answer.view(), feature, query) : null,
                changes.items,
                unmatched.rows(),
                unmatched.count() == 0 ? null : unmatched.count(),
                changes.more ? Long.toString(page.skipped + changes.items.size()) : null,
                timeline,
                periods == null ? null : periods.items,
                steps.more
                        ? timeline.get(0).at()
                        : periods != null && periods.more ? periods.items.get(0).from() : null,
                Caveat.distinct(caveats),
                answers.snapshot().time());
    }

    /** The newest, in their order. */
    private Listed<Period> periods(ServedView view, TypedFeature feature, FeatureQuery query, Page page) {
        List<TimelinePlan.Period> all =
                evaluator
                        .open(query.known())
                        .complete(fetcher -> view.timeline(feature).periods(query, fetcher))
                        .stream()
                        .filter(period -> page.beforeMicros == null || period.fromMicros() < page.beforeMicros)
                        .toList();
        return new Listed<>(
                all.stream()
                        .skip(Math.max(0, all.size() - page.limit))
                        .map(period -> new Period(
                                Micros.instant(period.fromMicros()),
                                Micros.instant(period.untilMicros()),
                                feature.feature().value().argument() == null
                                        ? null
                                        : feature.argumentToJson(period.cell().argument()),
                                period.samples()))
                        .toList(),
                all.size() > page.limit);
    }

    /** A feature's settings, as the view's file spelled them. */
    public static Map<String, String> definition(ServedView view, TypedFeature feature) {
        Map<String, String> definition =
                new LinkedHashMap<>(Map.of("table", view.table().name()));
        definition.put(
                "entity",
                view.joins().entity().stream().map(ColumnReference::name).collect(Collectors.joining(", ")));
        Roles roles = view.joins().roles();
        for (int i = 0; i < roles.names().size(); i++) {
            definition.put(
                    "role." + roles.names().get(i),
                    roles.columns().get(i).stream().map(Column::name).collect(Collectors.joining(", ")));
        }
        definition.putAll(feature.feature().written());
        for (Lookup lookup :
                feature.feature().isDerived() ? List.<Lookup>of() : view.joins().lookups(List.of(feature.feature()))) {
            definition.put(
                    "lookups." + lookup.name(),
                    lookup.table().name() + " by "
                            + lookup.key().stream()
                                    .map(part -> part.column() == null
                                            ? SqlQuoting.literal(String.valueOf(part.constant()))
                                            : part.column().name())
                                    .collect(Collectors.joining(", "))
                            + (lookup.latest() == null
                                    ? ""
                                    : " up to " + lookup.latest().bound().name())
                            + (lookup.at() == null
                                    ? ""
                                    : " at " + lookup.at().column().name()));
        }
        return definition;
    }

    /** What a derived feature has read. A feature among them has its own lineage, under the same receipt. */
    private List<Input> inputs(ServedView view, TypedFeature feature, FeatureQuery query) {
        return evaluator.open(query.known()).complete(fetcher -> {
            ViewEvaluation evaluation = new ViewEvaluation(view, query, fetcher);
            List<Input> inputs = new ArrayList<>();
            for (Operand operand : feature.feature().operands()) {
                ServedView source = operand.use().isEmpty() ? view : view.used(operand.use());
                Object entity = operand.use().isEmpty() ? query.entity() : evaluation.entity(operand.use());
                inputs.add(new Input(
                        operand.text(),
                        Values.toJson(
                                view.typeOf(operand), evaluation.value(operand) instanceof String text ? text : null),
                        operand.kind() == Operand.Kind.FEATURE || operand.kind() == Operand.Kind.USED
                                ? new InputSource(
                                        source.name(),
                                        entity instanceof String text ? text : null,
                                        operand.name(),
                                        query.inputs().takenBy(source))
                                : null));
            }
            return inputs;
        });
    }

    /** Newest first, back to where retention has dropped what a value needs. It adds the caveats of earlier values. */
    private Listed<ValueStep> timeline(
            ServedView view,
            TypedFeature feature,
            FeatureQuery query,
            Page page,
            ReadSnapshot snapshot,
            List<Caveat> caveats) {
        Dependencies dependencies = new Dependencies(view, List.of(feature));
        Fetcher fetcher = evaluator.open(query.known());
        FeaturePlan plan = view.plan(feature, query);
        ValueChanges finder = view.joins().isUsedBy(feature.feature())
                ? new JoinedChanges(plan, query, fetcher)
                : new OwnChanges(plan, query, fetcher);
        long last = feature.feature().window() == null || query.effectiveMicros() != null
                ? Math.min(query.visibleMicros(), Micros.END_OF_TIME)
                : query.edgeMicros();
        List<ValueStep> steps = new ArrayList<>();
        PageSize size = new PageSize();
        for (long before = Math.min(last + 1, Objects.requireNonNullElse(page.beforeMicros, Long.MAX_VALUE));
                before != Long.MIN_VALUE; ) {
            ValueChanges.Candidates candidates = finder.before(before);
            for (List<Long> instants : Sequence.pages(candidates.instants(), STEPS_AT_ONCE)) {
                List<FeatureResult> results = evaluator.results(
                        view,
                        List.of(feature),
                        instants.stream()
                                .flatMap(at -> Stream.of(at - 1, at))
                                .map(query::asOf)
                                .toList());
                for (int i = 0; i < instants.size(); i++) {
                    List<Caveat> expired = results.get(2 * i)
                            .expired(dependencies, snapshot::coverage, query.asOf(instants.get(i) - 1));
                    if (!expired.isEmpty()) {
                        return new Listed<>(steps, false);
                    }
                    if (results.get(2 * i).marks().contains(Mark.ERASED)) {
                        caveats.add(Caveat.of(Mark.ERASED));
                    }
                    String old = results.get(2 * i).orThrow().values().get(0);
                    String now = results.get(2 * i + 1).orThrow().values().get(0);
                    if (Objects.equals(old, now)) {
                        continue;
                    }
                    if (steps.size() == page.limit || size.isFull()) {
                        return new Listed<>(steps, true);
                    }
                    ValueChanges.Causes causes = finder.at(instants.get(i));
                    steps.add(new ValueStep(
                            Micros.instant(instants.get(i)),
                            feature.toJson(old),
                            feature.toJson(now),
                            describe(plan, causes),
                            causes.count()));
                    size.add(Json.write(steps.get(steps.size() - 1)).length());
                }
            }
            before = candidates.fromMicros();
        }
        return new Listed<>(steps, false);
    }

    private List<StepCause> describe(FeaturePlan plan, ValueChanges.Causes causes) {
        Function<ValueChanges.Cause, TableChange> change =
                cause -> new TableChange(plan.view().table(cause.lookup()), cause.change());
        Map<TableChange, Provenance> origins = TableChange.describe(
                store,
                causes.listed().stream()
                        .flatMap(cause -> Stream.concat(
                                Stream.of(change.apply(cause)),
                                Stream.ofNullable(causes.counted().get(cause))
                                        .flatMap(row -> LookedUpRows.changes(plan, row))))
                        .toList());
        return causes.listed().stream()
                .map(cause -> {
                    CountedRow row = causes.counted().get(cause);
                    return new StepCause(
                            cause.kind(),
                            requireNonNull(origins.get(change.apply(cause))),
                            row == null ? LookedUpRows.NONE : LookedUpRows.of(plan, row, origins));
                })
                .toList();
    }
}
