package dev.stichtag.change;

import static java.util.Objects.requireNonNull;

/** A value cannot be read as its type. The message says why without quoting the value, so it may be logged. */
public final class BadValue extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean retyped;

    private BadValue(String message, boolean retyped) {
        super(message, null, false, false);
        this.retyped = retyped;
    }

    /** No column of the declared type could hold this value, so the source's type must be another. */
    public static BadValue retyped(String message) {
        return new BadValue(message, true);
    }

    /** The source can hold this value, but we cannot. */
    public static BadValue unstorable(String message) {
        return new BadValue(message, false);
    }

    public boolean isRetyped() {
        return retyped;
    }

    public String reason() {
        return requireNonNull(getMessage());
    }
}
