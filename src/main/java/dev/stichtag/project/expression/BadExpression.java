package dev.stichtag.project.expression;

import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.project.yaml.Yaml;

/** An expression cannot be used. */
public final class BadExpression extends RuntimeException {
    private final String suggestion;

    public BadExpression(String message, String suggestion) {
        super(message, null, false, false);
        this.suggestion = suggestion;
    }

    public void reportAt(Yaml node) {
        node.reject(String.valueOf(getMessage()), suggestion);
    }

    public void reportAt(FileLine place, Mistakes mistakes) {
        mistakes.add(place, String.valueOf(getMessage()), suggestion);
    }
}
