package dev.stichtag.project.contract;

import static java.util.Objects.requireNonNull;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A row's values in the shape of one contract version, by column index. */
public final class RowImage {
    private final Contract contract;
    private final @Nullable String[] values;
    private final State[] states;

    private enum State {
        KNOWN,
        /** The connector left it out: it is what it was in the version before. */
        UNCHANGED,
        /** The connector sent a null, which it also does for an unchanged value of this type. */
        NULL_OR_UNCHANGED,
        UNKNOWN
    }

    private RowImage(Contract contract, @Nullable String[] values, State[] states) {
        this.contract = contract;
        this.values = values;
        this.states = states;
    }

    /** Reads a change that any version of the contract admitted. */
    public static RowImage of(Contract contract, Change change) {
        int count = contract.columns().size();
        RowImage image = new RowImage(contract, new String[count], new State[count]);
        for (int i = 0; i < count; i++) {
            try {
                image.states[i] = image.read(i, contract.columns().get(i), change);
            } catch (BadValue e) {
                image.values[i] = null;
                image.states[i] = State.UNKNOWN;
            }
        }
        return image;
    }

    private State read(int index, Column column, Change change) {
        String stored = change.values().get(column.slot());
        if (stored != null || change.values().containsKey(column.slot())) {
            values[index] = stored;
            return stored == null && change.unavailable().contains(column.slot())
                    ? State.NULL_OR_UNCHANGED
                    : State.KNOWN;
        }
        String undeclared = UndeclaredColumn.slot(column.sourceName());
        for (String slot : change.unavailable()) {
            if (slot.equals(undeclared) || column.isOtherTypeIn(slot)) {
                return change.values().containsKey(slot) ? State.NULL_OR_UNCHANGED : State.UNCHANGED;
            }
        }
        // Also from a later version: pods on two versions write to one history.
        for (Map.Entry<String, @Nullable String> other : change.values().entrySet()) {
            if (column.isOtherTypeIn(other.getKey())) {
                values[index] = other.getValue() == null ? null : Values.parse(column.type(), other.getValue());
                return State.KNOWN;
            }
        }
        State earlier = column.previous() == null ? State.UNKNOWN : read(index, column.previous(), change);
        String old = values[index];
        if (old != null) {
            Conversion conversion = column.conversion();
            values[index] = Values.parse(
                    column.type(),
                    conversion == null
                            ? old
                            : conversion.apply(requireNonNull(column.previous()), old, change.eventMicros()));
        }
        if (earlier != State.UNKNOWN || !change.values().containsKey(undeclared)) {
            return earlier;
        }
        values[index] = UndeclaredColumn.read(
                column.type(),
                change.values().get(undeclared),
                contract.heading().dialect());
        return State.KNOWN;
    }

    /** This image with its unchanged columns filled from the version before, or left unknown. */
    public RowImage after(@Nullable RowImage before) {
        if (!Arrays.asList(states).contains(State.UNCHANGED)
                && !Arrays.asList(states).contains(State.NULL_OR_UNCHANGED)) {
            return this;
        }
        RowImage filled = new RowImage(contract, values.clone(), states.clone());
        for (int i = 0; i < states.length; i++) {
            if (states[i] == State.UNCHANGED) {
                filled.values[i] = before == null ? null : before.values[i];
                filled.states[i] = before == null ? State.UNKNOWN : before.states[i];
            } else if (states[i] == State.NULL_OR_UNCHANGED) {
                filled.states[i] = before != null && before.values[i] == null ? before.states[i] : State.UNKNOWN;
            }
        }
        return filled;
    }

    /** The change that gave this image, with this image's values for some columns that it left out as unchanged. */
    public Change completing(Change change, IntPredicate columns) {
        RowImage own = of(contract, change);
        Map<String, @Nullable String> all = new LinkedHashMap<>(change.values());
        Set<String> unavailable = new TreeSet<>(change.unavailable());
        for (int i = 0; i < values.length; i++) {
            if (own.isUnchanged(i) && isKnown(i) && columns.test(i)) {
                all.put(contract.columns().get(i).slot(), values[i]);
                unavailable.removeIf(contract.columns().get(i)::isOtherTypeIn);
            }
        }
        return change.with(all, unavailable, change.evidence().before());
    }

    public @Nullable String value(int index) {
        return values[index];
    }

    public boolean isKnown(int index) {
        return states[index] == State.KNOWN;
    }

    /** Whether the column's value depends on the version before. */
    public boolean isUnchanged(int index) {
        return states[index] == State.UNCHANGED || states[index] == State.NULL_OR_UNCHANGED;
    }

    public List<String> unknownColumns() {
        return IntStream.range(0, states.length)
                .filter(i -> !isKnown(i))
                .mapToObj(i -> contract.columns().get(i).name())
                .toList();
    }

    /** Whether a column that both images know has another value. */
    public boolean differsFrom(RowImage other) {
        for (int i = 0; i < values.length; i++) {
            if (isKnown(i) && other.isKnown(i) && !isSame(i, other.values[i])) {
                return true;
            }
        }
        return false;
    }

    /** Receipts of the first revision counted another spelling as a change. */
    private boolean isSame(int index, @Nullable String other) {
        return contract.heading().revision() == 1
                ? Objects.equals(values[index], other)
                : Values.same(contract.columns().get(index).type(), values[index], other);
    }

    /** The text of the entity that these columns name, or null if one of them is null. */
    public @Nullable String entity(int[] columns) {
        List<String> parts = new ArrayList<>(columns.length);
        for (int index : columns) {
            String value = values[index];
            if (value == null) {
                return null;
            }
            parts.add(Values.keyPart(contract.columns().get(index).type(), value));
        }
        return Keys.join(parts);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RowImage image
                && Arrays.equals(values, image.values)
                && Arrays.equals(states, image.states);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(values);
    }

    /** The row as answers give it. */
    public Map<String, @Nullable Object> toJson() {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        for (int i = 0; i < values.length; i++) {
            Column column = contract.columns().get(i);
            json.put(column.name(), Values.toJson(column.type(), values[i]));
        }
        return json;
    }
}
