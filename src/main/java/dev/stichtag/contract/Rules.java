package dev.stichtag.contract;

import dev.stichtag.change.BadValue;
import dev.stichtag.change.ColumnType;
import dev.stichtag.change.Refusal;
import dev.stichtag.change.Values;
import dev.stichtag.change.Words;
import dev.stichtag.yaml.Yaml;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** Reads the rules that one row can be held to from an ODCS property, and notes the others. */
final class Rules {
    /** How many characters a pattern may look at for one value, so that none can stall the stream. */
    private static final long MAX_PATTERN_STEPS = 50_000_000;

    private final String column;
    private final ColumnType type;
    private final List<Rule> rules = new ArrayList<>();
    private boolean required;

    Rules(Yaml property, String column, ColumnType type) {
        this.column = column;
        this.type = type;
        required = property.get("required").flag(false)
                || property.get("primaryKey").flag(false);
        property.get("logicalTypeOptions").entries().forEach(this::option);
        noteUnenforced(
                property.get("quality").items().stream()
                        .filter(rule -> !quality(rule))
                        .toList(),
                column);
        if (property.get("unique").flag(false) && !property.get("primaryKey").flag(false)) {
            unenforced(property.get("unique"), "unique", column);
        }
    }

    boolean required() {
        return required;
    }

    List<Rule> rules() {
        return List.copyOf(rules);
    }

    static void noteUnenforced(List<Yaml> qualityRules, String owner) {
        for (Yaml rule : qualityRules) {
            String name =
                    rule.get("metric").or(rule.get("rule")).or(rule.get("type")).text();
            unenforced(rule, name == null ? "text" : name, owner);
        }
    }

    private static void unenforced(Yaml node, String rule, String owner) {
        node.note(
                "The rule " + Refusal.quote(rule) + " of " + owner + " is not enforced",
                "Only rules that each single row must meet are.");
    }

    private void option(Yaml option) {
        switch (Words.lower(option.name())) {
            case "minimum" -> bound(option, "at least", order -> order >= 0);
            case "maximum" -> bound(option, "at most", order -> order <= 0);
            case "exclusiveminimum" -> bound(option, "above", order -> order > 0);
            case "exclusivemaximum" -> bound(option, "below", order -> order < 0);
            case "minlength" -> length(option, "at least", order -> order >= 0);
            case "maxlength" -> length(option, "at most", order -> order <= 0);
            case "pattern" -> pattern(option);
            case "multipleof" -> multiple(option);
            case "format", "timezone", "defaulttimezone" -> {
                // These describe a value, and demand nothing.
            }
            default -> unenforced(option, option.name(), column);
        }
    }

    /** Returns whether the rule is enforced. One that tolerates some bad rows cannot judge a single one. */
    private boolean quality(Yaml rule) {
        String metric = rule.get("metric").or(rule.get("rule")).text();
        Yaml tolerated = rule.get("mustBe").or(rule.get("mustBeLessOrEqualTo"));
        Yaml arguments = rule.get("arguments");
        Yaml valid = arguments.get("validValues").or(rule.get("validValues"));
        boolean strict = tolerated.isPresent()
                ? String.valueOf(tolerated.text()).matches("0(\\.0*)?")
                : rule.entries().stream()
                        .noneMatch(entry -> Words.lower(entry.name()).startsWith("must"));
        if (metric == null || !strict) {
            return false;
        }
        switch (Words.lower(metric)) {
            case "nullvalues" -> required = true;
            case "missingvalues" -> {
                List<Yaml> missing = arguments.get("missingValues").items();
                required |= missing.isEmpty() || missing.stream().anyMatch(item -> !item.isPresent());
                Set<String> values = values(missing);
                rules.add(new Rule("none of " + values, value -> !values.contains(Values.keyPart(type, value))));
            }
            case "invalidvalues", "validvalues" -> {
                if (valid.isPresent()) {
                    Set<String> values = values(valid.items());
                    rules.add(new Rule("one of " + values, value -> values.contains(Values.keyPart(type, value))));
                }
                pattern(arguments.get("pattern"));
                return valid.isPresent() || arguments.get("pattern").isPresent();
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    private Set<String> values(List<Yaml> items) {
        Set<String> values = new TreeSet<>();
        for (Yaml item : items) {
            String value = value(item, type);
            if (value != null) {
                values.add(Values.keyPart(type, value));
            }
        }
        return values;
    }

    private void bound(Yaml option, String words, java.util.function.IntPredicate holds) {
        if (!type.isNumber() && !type.isMoment() && type.kind() != ColumnType.Kind.TIME) {
            unenforced(option, option.name(), column);
            return;
        }
        if (type.kind() == ColumnType.Kind.TIMESTAMP
                && String.valueOf(option.text()).matches(".*:.*[+-]\\d\\d(:?\\d\\d)?")) {
            option.note(
                    "The bound of " + column + " has a time zone and the column has none, so it is not enforced",
                    "Leave the zone out.");
            return;
        }
        String bound = value(option, type.isNumber() ? ColumnType.DECIMAL : type);
        if (bound != null) {
            rules.add(new Rule(
                    words + " " + bound,
                    value -> !value.equals("NaN") && holds.test(Values.compare(type, value, bound))));
        }
    }

    private void length(Yaml option, String words, java.util.function.IntPredicate holds) {
        Integer bound = option.wholeNumber();
        if (bound != null) {
            rules.add(new Rule(
                    words + " " + bound + " characters long",
                    value -> holds.test(Integer.compare(value.codePointCount(0, value.length()), bound))));
        }
    }

    private void multiple(Yaml option) {
        String step = option.text();
        if (step == null
                || !type.isNumber()
                || !step.matches("\\d{1,30}(\\.\\d{1,30})?")
                || new BigDecimal(step).signum() == 0) {
            option.reject(
                    "'multipleOf' needs a column of numbers and a number above 0", "Write it like 'multipleOf: 0.05'.");
            return;
        }
        rules.add(new Rule(
                "a multiple of " + step,
                value -> Character.isDigit(value.charAt(value.length() - 1))
                        && new BigDecimal(value).remainder(new BigDecimal(step)).signum() == 0));
    }

    private void pattern(Yaml option) {
        String text = option.text();
        try {
            if (text != null) {
                Pattern pattern = Pattern.compile(text);
                rules.add(new Rule("a match of " + text, value -> matches(pattern, value)));
            }
        } catch (PatternSyntaxException e) {
            option.reject(
                    "The pattern is not a regular expression: " + e.getDescription(),
                    "Correct it, and put it in single quotes.");
        }
    }

    private @Nullable String value(Yaml node, ColumnType as) {
        String text = node.text();
        try {
            return text == null ? null : Values.parse(as, text);
        } catch (BadValue e) {
            node.reject(
                    "The value " + Refusal.quote(String.valueOf(text)) + " " + e.reason(),
                    "Give a value of " + column + "'s type, " + type + ".");
            return null;
        }
    }

    /** Unanchored, as in JSON Schema. A value that the pattern cannot decide does not match. */
    private static boolean matches(Pattern pattern, String value) {
        try {
            return pattern.matcher(new Metered(value)).find();
        } catch (IllegalStateException | StackOverflowError e) {
            return false;
        }
    }

    private static final class Metered implements CharSequence {
        private final String text;
        private long steps;

        Metered(String text) {
            this.text = text;
        }

        @Override
        public char charAt(int index) {
            if (++steps > MAX_PATTERN_STEPS) {
                throw new IllegalStateException("The pattern backtracks too much");
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.subSequence(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
