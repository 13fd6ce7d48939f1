package dev.stichtag.feature.training;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Coverage;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.KnownEntities;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.files.SpillFile;
import dev.stichtag.history.StoredTable;
import dev.stichtag.value.UserError;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The labels of some entities of one view, and then their values, each in the order of the labels. All labels of an entity
 * are in one partition, so its timeline is loaded once, however many labels there are.
 */
final class LabelPartition {
    private static final int LABELS_AT_ONCE = 20_000;

    /** In place of the caveats. */
    private static final long FAILED = -1;

    private static final long NOT_EFFECTIVE = Long.MIN_VALUE;

    private final ViewJoin join;
    private final boolean excludes;
    private final SpillFile.Records labels;
    private final SpillFile.Records values;

    private record Label(
            int place, String entity, long micros, long knownAtMicros, long effectiveMicros, RequestInputs inputs) {}

    LabelPartition(ViewJoin join, SpillFile spill) {
        this.join = join;
        excludes = !join.looksAhead() && !join.dependencies().counted().isEmpty();
        labels = spill.new Records();
        values = spill.new Records();
    }

    void add(String entity, LabelColumns.Label label) {
        labels.put(entity)
                .put(join.features().get(0).feature().readAt(label.micros()))
                .put(Objects.requireNonNullElse(label.knownAtMicros(), 0L))
                .put(
                        join.looksAhead()
                                ? NOT_EFFECTIVE
                                : Objects.requireNonNullElse(label.effectiveMicros(), NOT_EFFECTIVE))
                .put(
                        join.dependencies().request().isEmpty()
                                ? Map.of()
                                : label.inputs().request())
                .put(excludes ? label.inputs().excluded() : Map.of());
    }

    void seal() {
        labels.seal();
    }

    /** Not for the event loop. */
    void evaluate(Evaluator evaluator, LabelBatches batches, BooleanSupplier cancelled) {
        while (labels.hasMore() && !cancelled.getAsBoolean()) {
            List<Label> some = new ArrayList<>();
            while (labels.hasMore() && some.size() < LABELS_AT_ONCE) {
                some.add(new Label(
                        some.size(),
                        requireNonNull(labels.text()),
                        labels.number(),
                        labels.number(),
                        labels.number(),
                        new RequestInputs(labels.texts(), labels.texts())));
            }
            some.sort(Comparator.comparing(Label::entity).thenComparingLong(Label::micros));
            evaluate(some, evaluator, join.looksAhead() ? batches.ofTheSet() : batches);
        }
        values.seal();
    }

    private void evaluate(List<Label> sorted, Evaluator evaluator, LabelBatches batches) {
        List<Long> known =
                batches.numbers(sorted.stream().map(Label::knownAtMicros).toList());
        List<FeatureQuery> queries = IntStream.range(0, sorted.size())
                .mapToObj(i -> FeatureQuery.at(sorted.get(i).entity, sorted.get(i).micros, known.get(i))
                        .effectiveAt(
                                sorted.get(i).effectiveMicros == NOT_EFFECTIVE ? null : sorted.get(i).effectiveMicros)
                        .with(sorted.get(i).inputs))
                .toList();
        List<FeatureResult> results = evaluator.results(join.view(), join.features(), queries);
        Set<KnownEntities.Asked> unknown = join.entities()
                .unknownAmong(IntStream.range(0, queries.size())
                        .filter(i -> !join.entities().isShownBy(results.get(i)))
                        .mapToObj(i -> KnownEntities.Asked.of(queries.get(i)))
                        .collect(Collectors.toSet()))
                .await()
                .indefinitely();
        Map<Long, Function<StoredTable, Coverage>> coverages =
                batches.coverages(join.dependencies().tables(), Set.copyOf(known));
        batches.snapshots()
                .requireRetained(
                        join.dependencies().tables(),
                        sorted.stream().mapToLong(Label::micros).min().orElseThrow(),
                        Collections.min(known));
        int[] byPlace = new int[sorted.size()];
        IntStream.range(0, byPlace.length).forEach(i -> byPlace[sorted.get(i).place] = i);
        for (int i : byPlace) {
            FeatureResult result = results.get(i);
            FeatureQuery query = queries.get(i);
            if (join.looksAhead() && !batches.isComplete(join.dependencies().tables(), query.asOfMicros())) {
                values.put(LabelCaveats.bit(Caveat.Code.IMMATURE)).put((String) null);
                join.features().forEach(feature -> values.put((String) null));
                continue;
            }
            if (!result.failures().isEmpty()) {
                UserError failure = result.failures().values().iterator().next();
                values.put(FAILED)
                        .put(failure.code())
                        .put(failure.expected())
                        .put(failure.found())
                        .put(failure.next());
                continue;
            }
            boolean isUnknown = !unknown.isEmpty() && unknown.contains(KnownEntities.Asked.of(query));
            long codes = (isUnknown ? LabelCaveats.bit(Caveat.Code.UNKNOWN_ENTITY) : 0)
                    | LabelCaveats.bits(
                            result.caveats(join.dependencies(), requireNonNull(coverages.get(query.known())), query));
            values.put(codes).put(isUnknown ? query.entity() : null);
            result.values().forEach(values::put);
        }
    }

    /**
     * Adds the next label's values and the codes of its caveats.
     *
     * @throws UserError if a feature fails for it
     */
    void take(List<@Nullable String> cells, Set<String> caveats, UnmatchedLabels unmatched) {
        long codes = values.number();
        if (codes == FAILED) {
            throw UserError.unprocessable(
                    requireNonNull(values.text()),
                    requireNonNull(values.text()),
                    requireNonNull(values.text()),
                    requireNonNull(values.text()));
        }
        LabelCaveats.addWords(codes, caveats);
        String unknown = values.text();
        if (unknown != null) {
            unmatched.add(unknown);
        }
        for (TypedFeature feature : join.features()) {
            cells.add(join.decimals().cell(feature, values.text()));
        }
    }
}
