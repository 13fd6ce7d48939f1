package dev.stichtag.benchmark;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoublePredicate;
import java.util.stream.LongStream;

/** The figures of all runs, by name. */
final class Figures {
    private final Map<String, List<Double>> runs = new LinkedHashMap<>();
    private final List<Goal> goals = new ArrayList<>();

    private record Goal(
            String figure, String baseline, String wanted, DoubleBinaryOperator compare, DoublePredicate met) {}

    void add(String name, double value) {
        runs.computeIfAbsent(name, each -> new ArrayList<>()).add(value);
        System.out.printf(Locale.ROOT, "%s: %s%n", name, rounded(value));
    }

    void atLeast(String figure, double times, String baseline) {
        goals.add(new Goal(
                figure, baseline, "ratio at least " + rounded(times), (a, b) -> a / b, ratio -> ratio >= times));
    }

    void atMost(String figure, double times, String baseline) {
        goals.add(new Goal(
                figure, baseline, "ratio at most " + rounded(times), (a, b) -> a / b, ratio -> ratio <= times));
    }

    void atMostMore(String figure, double more, String baseline) {
        goals.add(
                new Goal(figure, baseline, "difference at most " + rounded(more), (a, b) -> a - b, gap -> gap <= more));
    }

    /** In milliseconds, by nearest rank. */
    static double percentile(long[] nanos, int percent) {
        long[] sorted = LongStream.of(nanos).sorted().toArray();
        return sorted[(sorted.length * percent + 99) / 100 - 1] / 1e6;
    }

    static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    /** Two Markdown tables: the figures, and the goals whose figures were measured. */
    String report() {
        StringBuilder out = new StringBuilder("| Figure | Median | Lowest to highest | Runs |\n|---|---|---|---|\n");
        runs.forEach((name, values) -> out.append("| %s | %s | %s to %s | %s |\n"
                .formatted(
                        name,
                        rounded(median(name)),
                        rounded(Collections.min(values)),
                        rounded(Collections.max(values)),
                        values.size())));
        out.append("\n| Figure | Against | Goal | Result |\n|---|---|---|---|\n");
        for (Goal goal : goals) {
            if (runs.containsKey(goal.figure) && runs.containsKey(goal.baseline)) {
                double result = goal.compare.applyAsDouble(median(goal.figure), median(goal.baseline));
                out.append("| %s | %s | %s | %s, %s |\n"
                        .formatted(
                                goal.figure,
                                goal.baseline,
                                goal.wanted,
                                rounded(result),
                                goal.met.test(result) ? "met" : "missed"));
            }
        }
        return out.toString();
    }

    private double median(String name) {
        List<Double> sorted = runs.get(name).stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }

    private static String rounded(double value) {
        return new BigDecimal(value, new MathContext(3)).stripTrailingZeros().toPlainString();
    }
}
