package dev.stichtag.cli.scaffold;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.server.Services;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Values;
import dev.stichtag.value.Words;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One file of a user's tests. A value that is not as expected is a mistake at its line. */
public record TestCase(Services services, Yaml file, Mistakes mistakes) {

    /** Returns how many values it has compared. */
    public int run() {
        int before = mistakes.count();
        file.allowOnly("description", "changes", "expect");
        TestChanges changes = new TestChanges(services);
        file.get("changes").items().forEach(change -> reporting(change, () -> changes.add(change)));
        if (file.get("expect").items().isEmpty()) {
            file.get("expect")
                    .reject(
                            "The test expects nothing",
                            "Add 'expect:' with a list, each with view, entity, as_of and values.");
        }
        if (mistakes.count() > before) {
            return 0;
        }
        changes.store();
        file.get("expect").items().forEach(expected -> reporting(expected, () -> check(expected)));
        return file.get("expect").items().stream()
                .mapToInt(expected -> expected.get("values").entries().size())
                .sum();
    }

    private static void reporting(Yaml node, Runnable step) {
        try {
            step.run();
        } catch (UserError e) {
            node.reject("Expected " + e.expected() + ", and found " + e.found(), e.next());
        }
    }

    private void check(Yaml expected) {
        expected.allowOnly("view", "entity", "as_of", "effective_at", "request", "values", "description");
        String name = expected.get("view").required("account");
        String asOf = expected.get("as_of").required("2026-03-01T12:00:00Z");
        if (name == null || asOf == null) {
            return;
        }
        if (expected.get("values").entries().isEmpty()) {
            expected.reject("'values' is missing", "Add 'values: {balance: 10.00}'.");
        }
        ServedView view = services.definitions().view(services.definitions().serving(), name);
        String effectiveAt = expected.get("effective_at").text();
        RequestInputs.Sent sent = new RequestInputs.Sent(
                expected.get("request").entries().stream()
                        .collect(Collectors.toMap(Yaml::name, value -> Objects.requireNonNullElse(value.text(), ""))),
                Map.of());
        FeatureQuery query = FeatureQuery.at(
                view.entity(expected.get("entity").items().stream()
                        .map(part -> Objects.requireNonNullElse(part.text(), ""))
                        .toList()),
                ReadTime.instant("as_of", asOf),
                services.evaluator().newest());
        for (Yaml value : expected.get("values").entries()) {
            reporting(value, () -> {
                TypedFeature typed = view.feature(value.name());
                FeatureQuery own = query.asOf(typed.feature().readAt(query.asOfMicros()))
                        .effectiveAt(
                                effectiveAt == null || typed.feature().isOutcome()
                                        ? null
                                        : ReadTime.instant("effective_at", effectiveAt))
                        .with(RequestInputs.of(view, new Dependencies(view, List.of(typed)), sent));
                Object found = Json.parse(Json.write(typed.toJson(services.evaluator()
                        .results(view, List.of(typed), List.of(own))
                        .get(0)
                        .orThrow()
                        .values()
                        .get(0))));
                if (!matches(value, found, typed.feature().aggregate().givesList() ? typed.argument() : typed.item())) {
                    value.reject(
                            view.name() + ":" + typed.name() + " is " + Words.printable(Json.write(found)),
                            "Correct the view, or the value that is expected here.");
                }
            });
        }
    }

    private static boolean matches(Yaml expected, @Nullable Object found, ColumnType type) {
        if (found == null || !expected.isPresent()) {
            return found == null && !expected.isPresent();
        }
        if (found instanceof List<?> items) {
            return !expected.isScalar()
                    && !expected.isMapping()
                    && expected.items().size() == items.size()
                    && IntStream.range(0, items.size())
                            .allMatch(i -> matches(
                                    expected.items().get(i),
                                    items.get(i),
                                    type.kind() == ColumnType.Kind.ARRAY ? type.items() : type));
        }
        if (found instanceof Map<?, ?> members) {
            return expected.isMapping()
                    && expected.pairs().size() == members.size()
                    && expected.pairs().stream()
                            .allMatch(member -> members.containsKey(member.name())
                                    && matches(member, members.get(member.name()), type));
        }
        return expected.isScalar() && matches(requireNonNull(expected.text()), found.toString(), type);
    }

    /** A quotient or a float has more digits than anyone writes, so from two places on it is rounded to those. */
    private static boolean matches(String expected, String found, ColumnType type) {
        if (type.isNumber()
                && Stream.of(expected, found)
                        .allMatch(text -> text.matches("[-+]?\\d{1,1000}(\\.\\d{1,1000})?([eE][-+]?\\d{1,3})?"))) {
            BigDecimal wanted = new BigDecimal(expected);
            boolean rounds = wanted.scale() >= 2
                    && (type.kind() == ColumnType.Kind.FLOAT
                            || (type.kind() == ColumnType.Kind.DECIMAL && type.scale() == ColumnType.ANY));
            return wanted.compareTo(
                            rounds
                                    ? new BigDecimal(found).setScale(wanted.scale(), RoundingMode.HALF_UP)
                                    : new BigDecimal(found))
                    == 0;
        }
        try {
            return expected.equals(found) || Values.parse(type, expected).equals(Values.parse(type, found));
        } catch (BadValue e) {
            return false;
        }
    }
}
