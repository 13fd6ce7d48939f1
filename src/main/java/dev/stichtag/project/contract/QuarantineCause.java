package dev.stichtag.project.contract;

/** Why a record is in the quarantine. */
public enum QuarantineCause {
    UNREADABLE(false),
    NO_KEY(false),
    NO_ROW(false),
    RULE(false),
    UNSTORABLE(false),
    CONFLICT(false),
    /** It could not be applied, and is an erased subject's. Only its place is kept. */
    ERASED(false),
    COLUMN_GONE(true),
    COLUMN_RETYPED(true),
    KEY_CHANGED(true),
    AMBIGUOUS_VERSION(true),
    POSITION_RESET(true);

    private final boolean breaks;

    QuarantineCause(boolean breaks) {
        this.breaks = breaks;
    }

    /** Whether the fault is the whole table's, so that its watermark must hold. */
    public boolean breaksTable() {
        return breaks;
    }
}
