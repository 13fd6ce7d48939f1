package dev.stichtag.server.access;

/** What a caller may do. */
public enum Role {
    /** The metrics, and no row. */
    MONITOR,
    READ,
    INGEST,
    OPERATE,
    /** Erasing, and lifting a hold. No other role includes it, since neither can be undone. */
    ERASE;

    /** An operator may not ingest, since pushes leave no record of who made them. */
    boolean includes(Role other) {
        return this == other
                || (this == OPERATE && other != INGEST && other != ERASE)
                || (this == READ && other == MONITOR);
    }
}
