package dev.stichtag.feature.engine.expression;

/** Java does not evaluate this expression, or not for these values. PostgreSQL then gives the value, or the error. */
final class LeftToStore extends RuntimeException {
    @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack.
    static final LeftToStore SIGNAL = new LeftToStore();

    private LeftToStore() {
        super(null, null, false, false);
    }

    static void unless(boolean ordinary) {
        if (!ordinary) {
            throw SIGNAL;
        }
    }
}
