package dev.stichtag.source.database;

import static java.util.Objects.requireNonNull;

/** A source cannot be read. The message is written for the user, and holds no password and no value of a row. */
public final class SourceFailure extends RuntimeException {
    /** Takes no cause, since a driver's message may quote values. */
    public SourceFailure(String message) {
        super(message);
    }

    public String reason() {
        return requireNonNull(getMessage());
    }
}
