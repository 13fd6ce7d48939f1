package dev.stichtag.search;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A document that a search found. Matches are ordered by falling score, then by digest and key, none of which depends on
 * when anything arrived.
 *
 * @param seq of the record that has its values
 * @param deletedSeq of the record that superseded it
 */
record Match(
        double score,
        UUID digest,
        String key,
        int seq,
        @Nullable Integer deletedSeq) {}
