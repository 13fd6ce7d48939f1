package dev.stichtag.feature.training;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Coverage;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.history.StoredTable;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The batch that each label is answered from: the set's own, or the one that was the newest at the label's known_at.
 *
 * @param byLabel whether labels have a known_at
 */
record LabelBatches(ReadSnapshots snapshots, ReadSnapshot snapshot, boolean byLabel) {
    List<Long> numbers(List<Long> knownAtMicros) {
        return byLabel
                ? snapshots.numbersAt(snapshot, knownAtMicros)
                : Collections.nCopies(knownAtMicros.size(), snapshot.known());
    }

    /** An outcome is what we know now. */
    LabelBatches ofTheSet() {
        return new LabelBatches(snapshots, snapshot, false);
    }

    /** Whether the tables' watermarks have passed an instant. */
    boolean isComplete(List<StoredTable> tables, long micros) {
        return tables.stream()
                .map(table -> snapshot.coverage(table).watermarkMicros())
                .allMatch(watermark -> watermark != null && watermark >= micros);
    }

    /** By batch number. */
    Map<Long, Function<StoredTable, Coverage>> coverages(List<StoredTable> tables, Set<Long> numbers) {
        if (!byLabel) {
            return Map.of(snapshot.known(), snapshot::coverage);
        }
        Map<Integer, Map<Long, Coverage>> byTable = new HashMap<>();
        tables.forEach(table -> byTable.put(table.id(), snapshots.coverages(snapshot.definition(), table, numbers)));
        return numbers.stream()
                .collect(Collectors.toMap(
                        number -> number,
                        number -> table -> Objects.requireNonNullElseGet(
                                requireNonNull(byTable.get(table.id())).get(number),
                                () -> Coverage.empty(
                                        table.name(), snapshot.coverage(table).loss()))));
    }
}
