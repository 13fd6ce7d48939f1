package dev.stichtag.store.embedded;

import org.jspecify.annotations.Nullable;

/** A server that this process runs could not be started, used or stopped. The message is written for the user. */
public final class LocalServerFailure extends RuntimeException {
    public LocalServerFailure(String message) {
        this(message, null);
    }

    public LocalServerFailure(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
