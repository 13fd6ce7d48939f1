package dev.stichtag.training;

import dev.stichtag.feature.Evaluator;
import dev.stichtag.feature.Reading;
import dev.stichtag.feature.Sweep;
import dev.stichtag.tabular.Line;
import dev.stichtag.tabular.TableReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads far ahead in the labels, so that an entity with many of them is swept once for all. The readings wait in a
 * {@link Shelf} until their labels' turn.
 */
final class Lookahead implements AutoCloseable {
    /** Labels times views, and entities, that are held at once. Together they take about 100 MB. */
    static final int MOST_LABELS = 2_000_000;

    private static final int MOST_ENTITIES = 200_000;

    private final LabelColumns columns;
    private final Map<Integer, Sweep> sweepsByJoin;
    private final TableReader reader;
    private final long known;
    private final int blockSize;
    private final long[] micros;
    private final Map<Integer, Map<String, IntStream.Builder>> labelsByEntity = new HashMap<>();
    private @Nullable Shelf shelf;
    private int count;
    private int taken;

    /** Reads the first block. Returns null if no view can be swept. */
    static @Nullable Lookahead start(
            Evaluator evaluator, LabelColumns columns, TableReader labels, long known, int mostLabels) {
        Map<Integer, Sweep> sweepsByJoin = new HashMap<>();
        for (int i = 0; i < columns.joins().size(); i++) {
            Join join = columns.joins().get(i);
            Sweep sweep = evaluator.sweep(join.view(), join.features());
            if (sweep != null) {
                sweepsByJoin.put(i, sweep);
            }
        }
        // Labels with their own known_at each see other deltas.
        if (sweepsByJoin.isEmpty() || columns.knownAtColumn() != null) {
            return null;
        }
        Lookahead lookahead = new Lookahead(columns, sweepsByJoin, labels.again(), known, mostLabels);
        try {
            lookahead.readBlock();
            return lookahead;
        } catch (RuntimeException e) {
            lookahead.close();
            throw e;
        }
    }

    private Lookahead(
            LabelColumns columns, Map<Integer, Sweep> sweepsByJoin, TableReader reader, long known, int mostLabels) {
        this.columns = columns;
        this.sweepsByJoin = sweepsByJoin;
        this.reader = reader;
        this.known = known;
        blockSize =
                (int) Math.min(reader.rowCount(), mostLabels / columns.joins().size());
        micros = new long[blockSize];
    }

    int labelsInBlock() {
        return count;
    }

    /** The next label's readings by the index of their join, as far as they were swept. */
    Map<Integer, Reading> next() {
        if (taken == count) {
            readBlock();
        }
        if (shelf == null) {
            Shelf filled = new Shelf(columns.joins().size() * blockSize);
            shelf = filled;
            labelsByEntity.forEach((join, labels) -> sweep(join, labels, filled));
        }
        int label = taken++;
        Map<Integer, Reading> readings = new HashMap<>();
        for (int join : sweepsByJoin.keySet()) {
            Reading reading = shelf.get(join * blockSize + label);
            if (reading != null) {
                readings.put(join, reading);
            }
        }
        return readings;
    }

    private void readBlock() {
        if (shelf != null) {
            shelf.close();
            shelf = null;
        }
        count = 0;
        taken = 0;
        for (int entities = 0; count < blockSize && entities < MOST_ENTITIES; count++) {
            Line line = reader.next();
            if (line == null) {
                break;
            }
            LabelColumns.Label label = columns.read(reader, line);
            micros[count] = label.micros();
            entities = 0;
            for (int join : sweepsByJoin.keySet()) {
                Map<String, IntStream.Builder> labels = labelsByEntity.computeIfAbsent(join, none -> new HashMap<>());
                String entity = label.entities().get(join);
                if (entity != null && !columns.joins().get(join).excludesARow(label.given())) {
                    labels.computeIfAbsent(entity, none -> IntStream.builder()).add(count);
                }
                entities += labels.size();
            }
        }
    }

    private void sweep(int join, Map<String, IntStream.Builder> byEntity, Shelf into) {
        Map<String, int[]> labels = new HashMap<>();
        List<Sweep.Asked> asked = new ArrayList<>();
        new TreeMap<>(byEntity).forEach((entity, builder) -> {
            int[] indexes = builder.build().toArray();
            if (indexes.length >= Sweep.FEWEST_INSTANTS) {
                labels.put(entity, indexes);
                asked.add(new Sweep.Asked(
                        entity,
                        IntStream.of(indexes).mapToLong(i -> micros[i]).sorted().toArray()));
            }
        });
        byEntity.clear();
        Objects.requireNonNull(sweepsByJoin.get(join)).read(asked, known, (entity, readings) -> {
            for (int label : Objects.requireNonNull(labels.get(entity.entity()))) {
                into.put(join * blockSize + label, readings.get(Arrays.binarySearch(entity.micros(), micros[label])));
            }
        });
    }

    @Override
    public void close() {
        try (reader) {
            if (shelf != null) {
                shelf.close();
            }
        }
    }
}
