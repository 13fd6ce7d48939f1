package dev.stichtag.cli.demo;

import org.jspecify.annotations.Nullable;

/** A part of the local stack could not be started. The message is written for the user. */
public final class StackFailure extends RuntimeException {
    StackFailure(String message) {
        this(message, null);
    }

    StackFailure(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
