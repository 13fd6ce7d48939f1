package dev.stichtag.contract;

import java.util.function.Predicate;

/**
 * A condition on one value that is not null.
 *
 * @param text what the value must be, as in "at least 0"
 */
public record Rule(String text, Predicate<String> holds) {}
