package dev.stichtag.feature.lineage;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.AnswerTime;
import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.history.Provenance;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One value, with the changes that make it up and the steps by which it came to be.
 *
 * @param definition the settings that were in force, as the view's file spelled them
 * @param inputs what a derived feature has read
 * @param unmatched on the first page, the first of so many rows that are left out because a lookup finds no row
 * @param periods of a feature over a timeline, the steps of its inputs that count
 * @param earlier set if there are steps or periods before the first
 */
public record Explanation(
        String view,
        String entity,
        @JsonUnwrapped RequestInputs sent,
        String feature,
        Map<String, String> definition,
        @Nullable Object value,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<Input> inputs,
        List<Contribution> changes,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Contribution> unmatched,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long unmatchedCount,
        @Nullable String next,
        List<ValueStep> timeline,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<Period> periods,
        @Nullable Instant earlier,
        List<Caveat> caveats,
        @JsonUnwrapped AnswerTime time) {

    /** @param source set for a feature, which has its own lineage under the same receipt */
    public record Input(
            String name,
            @Nullable Object value,
            @JsonUnwrapped @Nullable InputSource source) {}

    public record InputSource(
            String view,
            @Nullable String entity,
            String feature,
            @JsonUnwrapped RequestInputs sent) {}

    public record Contribution(
            @JsonUnwrapped Provenance change,
            @Nullable Object value,
            boolean superseded,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String group,

            @JsonUnwrapped LookedUpRows rows) {}

    /** @param samples how many periods of {@code every} end in it */
    public record Period(
            Instant from,
            Instant until,
            @Nullable Object value,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Integer samples) {}

    public record ValueStep(
            Instant at,
            @Nullable Object oldValue,
            @Nullable Object newValue,
            List<StepCause> causes,
            long causeCount) {}

    /** @param cause change, entry or expiry */
    public record StepCause(
            String cause,
            @JsonUnwrapped Provenance change,
            @JsonUnwrapped LookedUpRows rows) {}
}
