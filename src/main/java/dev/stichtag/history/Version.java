package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;

/**
 * One record of history.
 *
 * @param seq counts its key's records in order of arrival, from 1. Retention leaves gaps, but always a first
 * @param top whether it ranked above, and was no older than, every earlier record of its key
 * @param number of its batch, or {@link #PENDING}
 */
public record Version(Change change, int seq, boolean top, long batchId, long number) {
    /** The number of the batch that is being written. */
    public static final long PENDING = Long.MAX_VALUE;

    Version with(Change edited) {
        return new Version(edited, seq, top, batchId, number);
    }

    /** Names it as the cause of a step of some key. A truncate belongs to no key, and counts below zero. */
    int stepSeq() {
        return change.op() == Op.TRUNCATE ? -seq : seq;
    }
}
