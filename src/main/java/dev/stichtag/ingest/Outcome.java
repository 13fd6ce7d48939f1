package dev.stichtag.ingest;

/** What became of one input record. Each gets exactly one. */
public enum Outcome {
    APPLIED,
    DUPLICATE,
    QUARANTINED,
    /** A tombstone, heartbeat, transaction marker or schema record. */
    CONTROL,
    /** Of a table with no contract. */
    IGNORED
}
