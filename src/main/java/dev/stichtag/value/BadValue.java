package dev.stichtag.value;

import static java.util.Objects.requireNonNull;

/** A value cannot be read as its type. The message says why without quoting the value, so it may be logged. */
public final class BadValue extends RuntimeException {
    private enum Kind {
        RETYPED,
        UNSTORABLE,
        LOST
    }

    private final Kind kind;

    private BadValue(String message, Kind kind) {
        super(message, null, false, false);
        this.kind = kind;
    }

    /** No column of the declared type could hold this value, so the source's type must be another. */
    public static BadValue retyped(String message) {
        return new BadValue(message, Kind.RETYPED);
    }

    /** The source can hold this value, but we cannot. */
    public static BadValue unstorable(String message) {
        return new BadValue(message, Kind.UNSTORABLE);
    }

    /** The record has too little of the value to tell it. The change is good, and the value unknown. */
    static BadValue lost(String message) {
        return new BadValue(message, Kind.LOST);
    }

    public boolean isLost() {
        return kind == Kind.LOST;
    }

    public boolean isRetyped() {
        return kind == Kind.RETYPED;
    }

    public String reason() {
        return requireNonNull(getMessage());
    }
}
