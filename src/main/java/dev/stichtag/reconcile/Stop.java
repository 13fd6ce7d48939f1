package dev.stichtag.reconcile;

/** A run cannot go on. The message is for the user. */
final class Stop extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Runs.State state;

    Stop(Runs.State state, String message) {
        super(message, null, false, false);
        this.state = state;
    }

    Runs.State state() {
        return state;
    }
}
