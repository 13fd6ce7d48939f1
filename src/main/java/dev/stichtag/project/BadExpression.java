package dev.stichtag.project;

import dev.stichtag.yaml.Yaml;

/** An expression cannot be used. */
final class BadExpression extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String suggestion;

    BadExpression(String message, String suggestion) {
        super(message, null, false, false);
        this.suggestion = suggestion;
    }

    void reportAt(Yaml node) {
        node.reject(String.valueOf(getMessage()), suggestion);
    }
}
