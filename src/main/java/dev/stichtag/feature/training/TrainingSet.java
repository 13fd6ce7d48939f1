package dev.stichtag.feature.training;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.files.Field;
import dev.stichtag.files.FileFormat;
import dev.stichtag.files.FileRow;
import dev.stichtag.files.SpillFile;
import dev.stichtag.files.TableReader;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One training set, all from one batch of the store. It is computed entity by entity, and read out in the order of the labels. */
public final class TrainingSet implements AutoCloseable {
    /** In the caveats of a label whose entity is empty. Its features are null. */
    private static final String NO_ENTITY = "no_entity";

    private static final int ROWS_PER_CHUNK = 1024;
    private static final long CHUNK_CHARS = 8 << 20;
    private static final int LABELS_PER_PARTITION = 2048;

    /** Of all views. Each has a block of the spill file in memory. */
    private static final int MOST_PARTITIONS = 2048;

    /** That leaves most of the store's connections to serving. */
    private static final int THREADS = 2;

    private final Evaluator evaluator;
    private final LabelBatches batches;
    private final ReadSnapshot snapshot;
    private final LabelColumns columns;
    private final List<Field> fields;
    private final TableReader reader;
    private final @Nullable LabelCaveats labelCaveats;
    private final List<Caveat> tableCaveats;
    private final List<UnmatchedLabels> unmatched;
    private final SpillFile spill = new SpillFile();
    private final List<List<LabelPartition>> partitions;

    /** For each label and view, its partition; −1 if it names no entity. */
    private final SpillFile.Records order = spill.new Records();

    private boolean evaluated;
    private volatile boolean cancelled;

    /**
     * @param reader at the first label
     * @param labelCaveats null unless the labels are a table's rows
     */
    TrainingSet(
            Evaluator evaluator,
            LabelBatches batches,
            LabelColumns columns,
            List<Field> fields,
            TableReader reader,
            @Nullable LabelCaveats labelCaveats,
            List<Caveat> tableCaveats) {
        this.evaluator = evaluator;
        this.batches = batches;
        this.columns = columns;
        this.fields = fields;
        this.reader = reader;
        this.labelCaveats = labelCaveats;
        this.tableCaveats = tableCaveats;
        snapshot = batches.snapshot();
        unmatched = columns.joins().stream().map(UnmatchedLabels::new).toList();
        long count = 1
                + Math.min(
                        reader.rowCount() / LABELS_PER_PARTITION,
                        MOST_PARTITIONS / columns.joins().size());
        partitions = columns.joins().stream()
                .map(join -> Stream.generate(() -> new LabelPartition(join, spill))
                        .limit(count)
                        .toList())
                .toList();
    }

    /** Reads every label once, so that a bad one is refused before any row is given out. */
    void partition(TableReader labels) {
        for (FileRow line = labels.next(); line != null; line = labels.next()) {
            LabelColumns.Label label = columns.read(labels, line);
            for (int join = 0; join < partitions.size(); join++) {
                String entity = label.entities().get(join);
                int partition = entity == null
                        ? -1
                        : (entity.hashCode() * 0x9e3779b9 >>> 8)
                                % partitions.get(join).size();
                order.put(partition);
                if (entity != null) {
                    partitions.get(join).get(partition).add(entity, label);
                }
            }
        }
        order.seal();
        partitions.forEach(ofJoin -> ofJoin.forEach(LabelPartition::seal));
    }

    public record Unmatched(String view, long labels, List<String> examples, String likelyCause) {}

    /** With the same labels and recipe, gives this set again. */
    public Receipt receipt() {
        Receipt batch = snapshot.receipt();
        return new Receipt(
                batch.storeId(),
                batch.number(),
                batch.storedMicros(),
                batch.definitionId(),
                Receipt.Time.OF_EACH_LABEL,
                0,
                null);
    }

    public List<Field> fields() {
        return fields;
    }

    public FileFormat labelFormat() {
        return reader.format();
    }

    public long rowCount() {
        return reader.rowCount();
    }

    /** Why labels that were taken from a table may not be all. Empty for a file of labels. */
    public List<Caveat> tableCaveats() {
        return tableCaveats;
    }

    /** For each view, the labels so far whose entities it does not know. */
    public List<Unmatched> unmatched() {
        Map<String, Unmatched> byView = new LinkedHashMap<>();
        unmatched.stream()
                .filter(each -> !each.isEmpty())
                .map(each -> each.describe(snapshot.known()))
                .forEach(each -> byView.putIfAbsent(each.view, each));
        return List.copyOf(byView.values());
    }

    /** Ends the work, for a caller that has gone. */
    public void cancel() {
        cancelled = true;
    }

    /** The remaining rows. A chunk is read only when the subscriber asks for it, and no thread waits in between. */
    public Multi<List<List<@Nullable String>>> rows() {
        return Multi.createBy()
                .repeating()
                .uni(() -> Uni.createFrom().item(this::next).runSubscriptionOn(Infrastructure.getDefaultWorkerPool()))
                .until(List::isEmpty);
    }

    /** The next rows, or none at the end. The first call computes all values. Not for the event loop. */
    public List<List<@Nullable String>> next() {
        if (!evaluated) {
            evaluated = true;
            Uni.join()
                    .all(IntStream.range(0, partitions.get(0).size())
                            .boxed()
                            .flatMap(i -> partitions.stream().map(ofJoin -> ofJoin.get(i)))
                            .map(partition -> Uni.createFrom()
                                    .voidItem()
                                    .invoke(() -> partition.evaluate(evaluator, batches, () -> cancelled))
                                    .runSubscriptionOn(Infrastructure.getDefaultWorkerPool()))
                            .toList())
                    .usingConcurrencyOf(THREADS)
                    .andFailFast()
                    .await()
                    .indefinitely();
        }
        if (cancelled) {
            return List.of();
        }
        List<List<@Nullable String>> rows = new ArrayList<>();
        for (long chars = 0; rows.size() < ROWS_PER_CHUNK && chars < CHUNK_CHARS; ) {
            FileRow line = reader.next();
            if (line == null) {
                break;
            }
            List<@Nullable String> row = row(line);
            rows.add(row);
            for (String cell : row) {
                chars += cell == null ? 8 : 32 + cell.length();
            }
        }
        return rows;
    }

    private List<@Nullable String> row(FileRow line) {
        List<@Nullable String> cells = new ArrayList<>(fields.size());
        cells.addAll(line.cells());
        Set<String> caveats = new TreeSet<>();
        if (labelCaveats != null) {
            labelCaveats.takeNext(caveats);
        }
        for (int join = 0; join < partitions.size(); join++) {
            int partition = (int) order.number();
            if (partition < 0) {
                cells.addAll(
                        Collections.nCopies(columns.joins().get(join).features().size(), null));
                caveats.add(NO_ENTITY);
            } else {
                partitions.get(join).get(partition).take(cells, caveats, unmatched.get(join));
            }
        }
        cells.add(caveats.isEmpty() ? null : String.join(" ", caveats));
        return cells;
    }

    @Override
    public void close() {
        cancel();
        try (reader;
                labelCaveats) {
            spill.close();
        }
    }
}
