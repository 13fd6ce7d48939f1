package dev.stichtag.value;

import java.util.Collection;

/**
 * A request or command cannot be done, for a reason that its sender can act on.
 *
 * <p>The code is stable, and part of the interface.
 */
public final class UserError extends RuntimeException {
    private final Kind kind;
    private final String code;
    private final String expected;
    private final String found;
    private final String next;

    public enum Kind {
        INVALID,
        UNAUTHENTICATED,
        FORBIDDEN,
        NOT_FOUND,
        CONFLICT,
        TOO_LARGE,
        UNPROCESSABLE,
        UNAVAILABLE
    }

    public UserError(Kind kind, String code, String expected, String found, String next) {
        super("Expected " + expected + ", but found " + found + ". " + next, null, false, false);
        this.kind = kind;
        this.code = code;
        this.expected = expected;
        this.found = found;
        this.next = next;
    }

    public static UserError invalid(String code, String expected, String found, String next) {
        return new UserError(Kind.INVALID, code, expected, found, next);
    }

    public static UserError invalidParameter(String expected, String found, String next) {
        return invalid("invalid_parameter", expected, found, next);
    }

    public static UserError invalidSetting(String expected, String found, String next) {
        return invalid("invalid_setting", expected, found, next);
    }

    public static UserError notFound(String code, String expected, String found, String next) {
        return new UserError(Kind.NOT_FOUND, code, expected, found, next);
    }

    public static UserError conflict(String code, String expected, String found, String next) {
        return new UserError(Kind.CONFLICT, code, expected, found, next);
    }

    public static UserError unavailable(String code, String expected, String found, String next) {
        return new UserError(Kind.UNAVAILABLE, code, expected, found, next);
    }

    public static UserError tooLarge(String expected, String found, String next) {
        return new UserError(Kind.TOO_LARGE, "too_large", expected, found, next);
    }

    public static UserError unprocessable(String code, String expected, String found, String next) {
        return new UserError(Kind.UNPROCESSABLE, code, expected, found, next);
    }

    public static UserError forbidden(String code, String expected, String found, String next) {
        return new UserError(Kind.FORBIDDEN, code, expected, found, next);
    }

    /** There is no such thing among the known ones. */
    public static UserError unknown(String what, String name, Collection<String> known) {
        return notFound("unknown_" + what, "the name of a " + what, quote(name), Spelling.suggest(name, known));
    }

    public static String quote(String text) {
        return "'" + Words.printable(text) + "'";
    }

    public Kind kind() {
        return kind;
    }

    public String code() {
        return code;
    }

    public String expected() {
        return expected;
    }

    public String found() {
        return found;
    }

    public String next() {
        return next;
    }
}
