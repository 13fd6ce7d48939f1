package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.aggregate.Distinct;
import dev.stichtag.feature.engine.aggregate.Extreme;
import dev.stichtag.feature.engine.aggregate.Multiset;
import dev.stichtag.feature.engine.expression.Failure;
import dev.stichtag.feature.engine.expression.StoreCalls;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.project.view.Operand;
import dev.stichtag.value.CompactMap;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** One query of one view. A derived feature reads its inputs through it, so all are of one instant and one batch. */
public final class ViewEvaluation {
    private static final int FIRST_DEPTH = 4;

    /** A distinct count of a busy entity holds all its values, so they take turns. */
    private static final Semaphore LARGE_STATE = new Semaphore(1);

    private final ServedView view;
    private final FeatureQuery query;
    private final Fetcher fetcher;
    private final Findings findings;

    /** Canonical text, null, a {@link UserError}, or anything while something is missing. */
    private final Map<String, @Nullable Object> values = new CompactMap<>(8);

    private final Map<String, @Nullable ViewEvaluation> used = new CompactMap<>(1);

    /** Most features of a view have the same. */
    private @Nullable Owners walked;

    private boolean isStep;

    /** For one step of a timeline, whose inputs are given. A {@link Failure} stays one, since it may lie outside the window. */
    static ViewEvaluation ofStep(
            ServedView view,
            FeatureQuery query,
            Fetcher fetcher,
            List<FeaturePlan> inputs,
            List<@Nullable Object> values) {
        ViewEvaluation step = new ViewEvaluation(view, query, fetcher);
        step.isStep = true;
        for (int i = 0; i < inputs.size(); i++) {
            step.values.put(inputs.get(i).typed.name(), values.get(i));
        }
        return step;
    }

    public ViewEvaluation(ServedView view, FeatureQuery query, Fetcher fetcher) {
        this(view, query, fetcher, new Findings());
    }

    private ViewEvaluation(ServedView view, FeatureQuery query, Fetcher fetcher, Findings findings) {
        this.view = view;
        this.query = query;
        this.fetcher = fetcher;
        this.findings = findings;
    }

    public FeatureResult result(List<TypedFeature> features) {
        List<@Nullable String> texts = new ArrayList<>(features.size());
        Map<Integer, UserError> failures = Map.of();
        for (TypedFeature feature : features) {
            Object value = value(feature);
            if (value instanceof UserError failure) {
                failures = new TreeMap<>(failures);
                failures.put(texts.size(), failure);
            }
            texts.add(value instanceof String text ? text : null);
        }
        return findings.result(texts, failures);
    }

    private @Nullable Object value(TypedFeature typed) {
        Object value = values.get(typed.name());
        if (value == null && !values.containsKey(typed.name())) {
            int misses = fetcher.misses();
            value = typed.feature().isOverTimeline()
                    ? view.timeline(typed).value(query, fetcher, findings)
                    : typed.feature().isDerived() ? derive(typed) : fold(view.plan(typed, query));
            value = fetcher.misses() > misses
                    ? StoreCalls.PENDING
                    : value instanceof Failure failure && !isStep ? failed(typed, failure) : value;
            values.put(typed.name(), value);
        }
        return value;
    }

    private UserError failed(TypedFeature typed, Failure failure) {
        return UserError.unprocessable(
                "feature_failed",
                "a value of " + view.name() + ":" + typed.name() + " for " + UserError.quote(query.entity()) + " as of "
                        + Micros.text(query.asOfMicros()),
                "the error " + UserError.quote(failure.reason()),
                "Guard the expression in " + typed.feature().place() + ", as in a / nullif(b, 0).");
    }

    private @Nullable Object derive(TypedFeature typed) {
        List<@Nullable Object> inputs = new ArrayList<>();
        typed.feature().operands().forEach(operand -> inputs.add(value(operand)));
        for (Object input : inputs) {
            if (input != null && !(input instanceof String)) {
                return input;
            }
        }
        return typed.spell(fetcher.evaluate(view.derivation(typed), index -> (String) inputs.get(index)));
    }

    /** As {@link #values} holds it. */
    public @Nullable Object value(Operand operand) {
        return switch (operand.kind()) {
            case AS_OF -> Micros.text(query.asOfMicros());
            case ENTITY -> Keys.split(query.entity()).get(view.entityNames().indexOf(operand.name()));
            case REQUEST -> query.inputs().value(new Dependencies.RequestValue(operand.name(), view.typeOf(operand)));
            case FEATURE -> value(view.feature(operand.name()));
            case USED -> {
                Object entity = entity(operand.use());
                yield entity instanceof String text
                        ? requireNonNull(used.computeIfAbsent(
                                        operand.use(),
                                        use -> new ViewEvaluation(
                                                view.used(use), query.about(text), fetcher, findings)))
                                .value(view.used(operand.use()).feature(operand.name()))
                        : entity;
            }
        };
    }

    /** The entity that a used view is asked about, as {@link #values} holds it. Null if a part of it is. */
    public @Nullable Object entity(String use) {
        List<String> parts = new ArrayList<>();
        for (Operand part : view.use(use).entity()) {
            Object value = value(part);
            if (!(value instanceof String text)) {
                return value;
            }
            parts.add(
                    view.comparisonOf(part).isFixedWidth()
                            ? ComparisonKey.trim(text)
                            : Values.keyPart(view.typeOf(part), text));
        }
        return Keys.join(parts);
    }

    private @Nullable Object fold(FeaturePlan plan) {
        int misses = fetcher.misses();
        Frame frame = Frame.of(plan, query, fetcher);
        if (frame == null) {
            return null;
        }
        Owners owners = walked != null && walked.isAt(frame)
                ? walked
                : new Owners(view, frame.entity(), frame.visibleMicros(), frame.known());
        List<String> candidates = owners.candidates(fetcher, findings);
        walked = owners;
        for (int depth = FIRST_DEPTH; ; depth *= 16) {
            Totals totals = new Totals(plan, depth);
            try (LargeStatePermit permit = new LargeStatePermit()) {
                if (Fetcher.fitsOnePage(candidates)) {
                    fold(plan, frame, owners, candidates, fetcher, totals, permit);
                } else {
                    fetcher.inPages(
                            candidates,
                            (page, some) ->
                                    fold(plan, frame, owners, some, page, new Totals(plan, totals.depth()), permit),
                            totals::addAll);
                }
                if (fetcher.misses() > misses) {
                    return null;
                }
                totals.tell(findings);
                return totals.value(query.edgeMicros(), fetcher);
            } catch (Extreme.TooShallow e) {
                // The next round keeps more.
            } catch (Multiset.TooLarge e) {
                return new Failure(String.valueOf(e.getMessage()));
            }
        }
    }

    private Totals fold(
            FeaturePlan plan,
            Frame frame,
            Owners owners,
            List<String> candidates,
            Fetcher page,
            Totals totals,
            LargeStatePermit permit) {
        for (String owner : candidates) {
            Owners.Owner resolved = owners.open(owner, plan, page, page == fetcher);
            if (resolved == null) {
                continue;
            }
            EntityTimeline timeline = resolved.timeline();
            if (timeline.isBusy() && plan.aggregate.start().apply(1) instanceof Distinct) {
                permit.take();
            }
            long rowsBefore = totals.rows;
            new Fold(plan, timeline, frame, page).into(totals);
            boolean hasRows = totals.rows > rowsBefore;
            findings.seen |= hasRows && plan.ownerDecidesEntity;
            findings.add(timeline.marks().at(query.visibleMicros(), query.known()));
            // A frozen window is read as of its closing.
            if (frame.visibleMicros() != query.visibleMicros()
                    && timeline.marks().at(frame.visibleMicros(), query.known()).contains(Mark.ERASED)) {
                findings.add(Set.of(Mark.ERASED));
            }
            for (int i = 0; i < plan.lookups.size(); i++) {
                FoundRow found = plan.lookups.get(i).isSameForOwner()
                        ? resolved.shared().found()[plan.lookups.get(i).lookup().index()]
                        : null;
                findings.unknown |= hasRows
                        && found != null
                        && found.row() != null
                        && found.row().lacksAnyOf(plan.lookedUpColumns.get(i));
            }
            for (EntityTimeline lookedUp : resolved.lookedUp()) {
                findings.add(lookedUp.marks().at(query.visibleMicros(), query.known()));
            }
        }
        return totals;
    }

    private static final class LargeStatePermit implements AutoCloseable {
        private boolean taken;

        void take() {
            if (!taken) {
                Fetcher.requireWorker();
                LARGE_STATE.acquireUninterruptibly();
                taken = true;
            }
        }

        @Override
        public void close() {
            if (taken) {
                LARGE_STATE.release();
            }
        }
    }
}
