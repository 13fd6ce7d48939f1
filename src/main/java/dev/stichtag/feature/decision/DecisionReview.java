package dev.stichtag.feature.decision;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts what a decision's model saw beside what is known now of the same instant. Not for the event loop. */
public record DecisionReview(Serving serving, Evaluator evaluator) {

    /**
     * @param verified whether the served values are still those of the record's digest. Only an erasure makes it false
     * @param changed whether a difference has a cause in the data
     * @param problem why it cannot be compared, if so
     */
    public record Comparison(
            Serving.@Nullable Results served,
            Serving.@Nullable Results now,
            boolean verified,
            boolean changed,
            List<ValueDifference> differences,
            @Nullable String problem) {
        static Comparison none(String problem) {
            return new Comparison(null, null, false, false, List.of(), problem);
        }
    }

    /** @param read the place among the decision's requests */
    public record ValueDifference(
            int read,
            String view,
            String entity,
            String feature,
            @Nullable Object served,
            @Nullable Object now,
            Cause cause) {}

    public enum Cause {
        /** A change that was committed by the decision's instant was stored after it. */
        LATE_CHANGE,
        /** Reconciliation has since found a row wrong that may have been wrong then. The right value is not known. */
        REPAIR,
        REDEFINED,
        REMOVED,
        /** The read was of the latest, and counted a commit that the source's clock dated after the read's instant. */
        DATED_LATER;

        @JsonValue
        public String word() {
            return Words.of(this);
        }

        boolean isInTheData() {
            return this == LATE_CHANGE || this == REPAIR;
        }
    }

    /** @throws UserError if its receipt is refused */
    Comparison compare(DecisionRequest request, Receipt receipt, byte[] digest, Definition today) {
        Serving.Answers served = read(ReadTime.of(receipt), request.requests());
        boolean verified = Arrays.equals(
                digest, DecisionRequest.digest(served.answers().stream().map(Serving.Answer::result)));
        List<DecisionRequest.@Nullable Read> left = request.requests().stream()
                .<DecisionRequest.@Nullable Read>map(read -> read.under(today))
                .toList();
        List<DecisionRequest.Read> answerable =
                left.stream().flatMap(Stream::ofNullable).toList();
        Serving.Answers now;
        try {
            now = answerable.isEmpty()
                    ? null
                    : read(
                            new ReadTime(
                                    receipt.asOfMicros(),
                                    false,
                                    null,
                                    null,
                                    ReadTime.Stale.CAVEAT,
                                    receipt.effectiveMicros(),
                                    null),
                            answerable);
        } catch (UserError e) {
            if (e.kind() == UserError.Kind.UNAVAILABLE) {
                throw e;
            }
            return new Comparison(served.all(request.decimalForm()), null, verified, true, List.of(), e.getMessage());
        }
        List<ValueDifference> differences = new ArrayList<>();
        Iterator<Serving.Answer> later = (now == null ? List.<Serving.Answer>of() : now.answers()).iterator();
        for (int i = 0; i < left.size(); i++) {
            Serving.Answer known = left.get(i) == null ? null : later.next();
            addDifferences(i, served, known, request.decimalForm(), differences);
        }
        return new Comparison(
                served.all(request.decimalForm()),
                now == null ? null : now.all(request.decimalForm()),
                verified,
                differences.stream().anyMatch(each -> each.cause.isInTheData()),
                differences,
                null);
    }

    private Serving.Answers read(ReadTime when, List<DecisionRequest.Read> reads) {
        return serving.answer(
                        when,
                        reads.stream().map(DecisionRequest.Read::asRequest).toList())
                .await()
                .indefinitely();
    }

    /** Today's definition is read under the decision's batch too, which tells a late change from an edit of the view. */
    private void addDifferences(
            int place,
            Serving.Answers served,
            Serving.@Nullable Answer now,
            DecimalForm decimals,
            List<ValueDifference> differences) {
        Serving.Answer then = served.answers().get(place);
        List<FeatureResult> between = List.of();
        if (now != null && !now.result().values().equals(then.result().values())) {
            FeatureQuery asServed =
                    FeatureQuery.at(now.entity(), served.snapshot()).with(now.inputs());
            between = evaluator.results(
                    now.view(), now.features(), List.of(asServed, asServed.asOf(asServed.asOfMicros())));
        }
        boolean repaired = now != null && isRepairedSince(then.result(), now.result());
        List<String> names = now == null
                ? List.of()
                : now.features().stream().map(TypedFeature::name).toList();
        for (int i = 0; i < then.features().size(); i++) {
            TypedFeature feature = then.features().get(i);
            String saw = then.result().values().get(i);
            int at = names.indexOf(feature.name());
            String known = now == null || at < 0 ? null : now.result().values().get(at);
            Cause cause;
            if (at < 0) {
                cause = Cause.REMOVED;
            } else if (Objects.equals(saw, known)) {
                cause = repaired ? Cause.REPAIR : null;
            } else if (!Objects.equals(known, between.get(1).values().get(at))) {
                cause = Cause.LATE_CHANGE;
            } else {
                cause = repaired
                        ? Cause.REPAIR
                        : Objects.equals(saw, between.get(0).values().get(at)) ? Cause.DATED_LATER : Cause.REDEFINED;
            }
            if (cause != null) {
                differences.add(new ValueDifference(
                        place,
                        then.view().name(),
                        then.entity(),
                        feature.name(),
                        decimals.toJson(feature, saw),
                        now == null || at < 0
                                ? null
                                : decimals.toJson(now.features().get(at), known),
                        cause));
            }
        }
    }

    private static boolean isRepairedSince(FeatureResult then, FeatureResult now) {
        return now.marks().contains(Mark.BEFORE_REPAIR) && !then.marks().contains(Mark.BEFORE_REPAIR);
    }
}
