package dev.stichtag.reconcile;

/** A run cannot go on. The message is for the user. */
final class RunFailure extends RuntimeException {
    RunFailure(String message) {
        super(message, null, false, false);
    }
}
