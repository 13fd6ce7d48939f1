package dev.stichtag.feature.window;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.AnswerTime;
import dev.stichtag.feature.Caveat;
import dev.stichtag.history.Provenance;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** What the listings of windows and of late changes give. */
public final class WindowAnswers {
    private WindowAnswers() {}

    public record WindowPage(
            String view,
            String feature,
            String late,
            String entity,
            List<ListedWindow> windows,
            @Nullable Instant next,
            List<Caveat> caveats,
            @JsonUnwrapped AnswerTime time) {}

    public record LateChangePage(
            String view,
            String feature,
            String late,
            List<LateChange> lateChanges,
            @Nullable String next,
            List<Caveat> caveats,
            @JsonUnwrapped AnswerTime time) {}

    /** @param complete false if the transaction has more changes, or more such windows, than are listed */
    public record RevisedWindows(
            List<RevisedFeature> features,
            boolean complete,
            @JsonUnwrapped AnswerTime time) {}

    public record RevisedFeature(String view, String feature, List<LateChange> lateChanges) {}

    public record ListedWindow(
            Instant start,
            Instant end,
            @Nullable Object value,
            int revision,
            List<WindowValue> revisions,
            List<WindowValue> lateChanges) {}

    public record LateChange(
            String entity,
            Instant start,
            Instant end,
            @JsonUnwrapped WindowValue value) {}

    /**
     * A window at its closing, or after late changes.
     *
     * @param revision null for a change against a frozen window
     * @param value one member: {@code value} of a revision, else {@code value_if_revised}
     */
    @Schema(description = "Has a value, or against a frozen window a value_if_revised.")
    public record WindowValue(
            @Nullable Integer revision,
            @Schema(hidden = true) @JsonAnyGetter Map<String, @Nullable Object> value,
            Instant asOf,
            long batch,
            Instant storedTime,
            List<Provenance> causes,
            long causeCount,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String failure) {}
}
