package dev.stichtag.ingest.capture;

import org.jspecify.annotations.Nullable;

/**
 * Our own connector of a source.
 *
 * @param state {@code snapshot}, {@code streaming}, {@code failing} or {@code lost}
 * @param retainedBytes the WAL that the source keeps for the slot; null without one
 */
public record CaptureStatus(
        String state,
        @Nullable String problem,
        @Nullable String slot,
        @Nullable Long retainedBytes) {}
