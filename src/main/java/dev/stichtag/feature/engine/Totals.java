package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.aggregate.Accumulator;
import dev.stichtag.feature.engine.aggregate.ExtremeNumber;
import dev.stichtag.feature.engine.aggregate.Multiset;
import dev.stichtag.feature.engine.expression.Failure;
import dev.stichtag.feature.engine.expression.StoreCalls;
import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Values;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a fold has gathered for one feature. All of it is signed, so any row can be taken out again. */
final class Totals {
    /** The rows alive, in the window or not, and those of them that lack a value. */
    long rows;

    long unknown;

    /** Those in the window that belong to the entity, where their lookups decide that. */
    long belonging;

    private final FeaturePlan plan;
    private final int depth;
    private final Accumulator whole;
    private @Nullable Map<Object, Group> groups;

    /** Failures, and the marks of looked-up rows. */
    private @Nullable Multiset notes;

    /** For each of the plan's lookups, the instants as of which rows were looked up. */
    private @Nullable Accumulator @Nullable [] lookedUp;

    /** Of the spellings that a group has, the least names it. */
    private static final class Group {
        final Accumulator state;
        final SortedMap<String, long[]> spellings =
                new TreeMap<>((one, other) -> one.equals(other) ? 0 : Keys.compare(one, other));

        Group(Accumulator state) {
            this.state = state;
        }

        void spell(String name, long weight) {
            spellings.computeIfAbsent(name, none -> new long[1])[0] += weight;
        }

        @Nullable
        String name() {
            for (Map.Entry<String, long[]> spelling : spellings.entrySet()) {
                if (spelling.getValue()[0] > 0) {
                    return spelling.getKey();
                }
            }
            return null;
        }
    }

    Totals(FeaturePlan plan, int depth) {
        this.plan = plan;
        this.depth = depth;
        whole = plan.aggregate.start().apply(depth);
    }

    int depth() {
        return depth;
    }

    /** Adds a cell as it is kept: by its {@link CellNumbers number}, or else as {@link Cell#compact} gives it. */
    void add(long number, @Nullable Object compact, long weight) {
        if (number != CellNumbers.NONE) {
            CellNumbers.add(number, weight, whole);
        } else if (compact instanceof Cell cell) {
            add(cell, weight);
        } else {
            whole.add(requireNonNull(compact), weight);
        }
    }

    private void add(Cell cell, long weight) {
        if (cell.failure() != null) {
            note(cell.failure(), weight);
        }
        Accumulator state = whole;
        if (cell.groupKey() != null) {
            Group group = group(cell.groupKey());
            group.spell(requireNonNull(cell.groupName()), weight);
            state = group.state;
        }
        if (cell.element() != null) {
            state.add(cell.element(), weight);
        }
    }

    void note(Object failureOrMark, long weight) {
        notes = notes == null ? new Multiset() : notes;
        notes.add(failureOrMark, weight);
    }

    void lookedUp(int lookup, long micros, long weight) {
        earliest(lookup).add(micros, 0, weight);
    }

    private Accumulator earliest(int lookup) {
        lookedUp = lookedUp == null ? new Accumulator[plan.lookups.size()] : lookedUp;
        Accumulator earliest = lookedUp[lookup];
        if (earliest == null) {
            earliest = new ExtremeNumber(Comparator.comparing(BigDecimal.class::cast), false, depth);
            lookedUp[lookup] = earliest;
        }
        return earliest;
    }

    private Group group(Object key) {
        groups = groups == null ? new HashMap<>(4) : groups;
        return groups.computeIfAbsent(
                key, none -> new Group(plan.aggregate.start().apply(depth)));
    }

    void addAll(Totals other) {
        rows += other.rows;
        unknown += other.unknown;
        belonging += other.belonging;
        whole.addAll(other.whole);
        if (other.groups != null) {
            other.groups.forEach((key, group) -> {
                group.spellings.forEach((name, weight) -> group(key).spell(name, weight[0]));
                group(key).state.addAll(group.state);
            });
        }
        if (other.notes != null) {
            Multiset theirs = other.notes;
            theirs.elements().forEach(each -> note(each, theirs.weightOf(each)));
        }
        for (int i = 0; other.lookedUp != null && i < other.lookedUp.length; i++) {
            Accumulator instants = other.lookedUp[i];
            if (instants != null) {
                earliest(i).addAll(instants);
            }
        }
    }

    long bytes() {
        long bytes = 60 + whole.bytes() + (notes == null ? 0 : notes.bytes());
        for (Group group : groups == null ? List.<Group>of() : groups.values()) {
            bytes += 100 + 100L * group.spellings.size() + group.state.bytes();
        }
        return bytes;
    }

    /** Canonical text, null, a {@link Failure}, or something else while a result is missing. */
    @Nullable
    Object value(long edgeMicros, Fetcher fetcher) {
        Failure failure = notes == null
                ? null
                : notes.elements().stream()
                        .filter(Failure.class::isInstance)
                        .map(Failure.class::cast)
                        .min(Comparator.comparing(Failure::reason))
                        .orElse(null);
        if (failure != null || plan.typed.group() == null) {
            return failure != null ? failure : value(whole, edgeMicros, fetcher);
        }
        Map<String, @Nullable Object> byName = new TreeMap<>();
        for (Group group : groups == null ? List.<Group>of() : groups.values()) {
            String name = group.name();
            Object value = name == null ? null : value(group.state, edgeMicros, fetcher);
            if (value instanceof Failure) {
                return value;
            }
            if (name != null && value != StoreCalls.PENDING) {
                byName.put(name, Values.toJson(plan.typed.item(), (String) value));
            }
        }
        return Json.write(byName);
    }

    private @Nullable Object value(Accumulator state, long edgeMicros, Fetcher fetcher) {
        return plan.typed.spell(plan.aggregate.value(state, edgeMicros, fetcher));
    }

    void tell(Findings findings) {
        findings.unknown |= unknown > 0;
        findings.seen |= belonging > 0;
        if (notes != null) {
            notes.elements().stream().filter(Mark.class::isInstance).forEach(mark -> findings.add(Set.of((Mark) mark)));
        }
        for (int i = 0; lookedUp != null && i < lookedUp.length; i++) {
            Accumulator instants = lookedUp[i];
            if (instants != null && instants.value() instanceof BigDecimal micros) {
                findings.lookedUp(plan.lookups.get(i).tableId(), micros.longValueExact());
            }
        }
    }
}
