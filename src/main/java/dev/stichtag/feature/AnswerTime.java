package dev.stichtag.feature;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The members that every answer has: the instant that it is about, how far that is complete, and how to get it again. */
public record AnswerTime(
        Instant asOf,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Instant effectiveAt,
        @Nullable Instant watermark,
        String receipt) {}
