package dev.stichtag.feature.training;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.RowCaveats;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.RowFilter;
import dev.stichtag.files.Field;
import dev.stichtag.files.FileFormat;
import dev.stichtag.files.TableWriter;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.RowMarks;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes a table's rows as a file of labels. Not for the event loop. */
final class TableLabels {
    static final String TIME = "event_timestamp";
    private static final int PAGE = 2000;

    private final StoreReader store;
    private final HistoryReader reader;
    private final ReadSnapshot snapshot;
    private final LabelSource source;
    private final StoredTable table;
    private final @Nullable RowFilter filter;

    /** Takes a page of rows that are alive at the instant. */
    interface Sink {
        void accept(List<Step> rows, long atMicros);
    }

    TableLabels(StoreReader store, Evaluator evaluator, ReadSnapshot snapshot, StoredTable table, LabelSource source) {
        this.store = store;
        this.snapshot = snapshot;
        this.source = source;
        this.table = table;
        reader = new HistoryReader(store, table, snapshot.known());
        filter = source.where() == null
                ? null
                : new RowFilter(
                        store,
                        evaluator.open(snapshot.known()),
                        snapshot.definition().catalog().catalog(),
                        table,
                        source.where());
        if (filter != null) {
            filter.columns().forEach(this::column);
        }
    }

    /**
     * Only the key and the columns that are asked for are written, since the others may have changed after a label's time.
     *
     * @return the name of the column with that time
     */
    String write(Path file, LabelCaveats caveats, @Nullable String time, List<String> needed) throws IOException {
        if ((time == null) == source.atMicros().isEmpty()) {
            throw UserError.invalidParameter(
                    "either a column with each label's time, or the instants of all",
                    time == null ? "neither" : "both",
                    "Give --time or --at.");
        }
        List<Column> columns = Stream.concat(
                        table.contract().key().stream(),
                        Stream.of(needed.stream(), Stream.ofNullable(time), source.keep().stream())
                                .flatMap(names -> names)
                                .filter(name -> time != null || !name.equalsIgnoreCase(TIME))
                                .map(this::column))
                .distinct()
                .toList();
        List<Field> fields = new ArrayList<>(columns.stream()
                .map(column -> Field.of(column.name(), column.type()))
                .toList());
        if (time == null) {
            fields.add(new Field(TIME, Field.Kind.INSTANT, 0));
        }
        int[] places = table.contract().indexesOf(columns);
        int timePlace =
                time == null ? -1 : table.contract().indexOf(column(time).name());
        double highest = highestDraw(timePlace);
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
            TableWriter writer = TableWriter.open(FileFormat.PARQUET, out, fields, Map.of());
            forEach(timePlace, (page, atMicros) -> {
                List<Step> drawn = page.stream()
                        .filter(step -> highest >= 1 || source.sample().draw(keyOf(step), atMicros) <= highest)
                        .toList();
                drawn.forEach(step -> writer.write(cells(rowOf(step), places, time == null ? atMicros : null)));
                caveatsOf(drawn, columns, atMicros).forEach(caveats::add);
            });
            writer.close();
        }
        caveats.seal();
        return time == null ? TIME : time;
    }

    private List<List<Caveat>> caveatsOf(List<Step> rows, List<Column> written, long atMicros) {
        RowCaveats caveats = new RowCaveats(
                snapshot,
                table,
                atMicros,
                name -> written.contains(table.contract().column(name))
                        || (filter != null && filter.columns().contains(name)));
        Map<String, RowMarks> marks = KnownAt.despiteRewrites(
                store, () -> reader.marks(rows.stream().map(TableLabels::keyOf).toList(), atMicros));
        return rows.stream()
                .map(step -> caveats.of(RowCaveats.Subject.ROW, requireNonNull(marks.get(keyOf(step))), List.of(step)))
                .map(TableLabels::repeatable)
                .toList();
    }

    /** Whether a source is stale depends on when it is asked, and a set's receipt must give the same set. */
    private static List<Caveat> repeatable(List<Caveat> caveats) {
        return caveats.stream()
                .filter(caveat -> caveat.code() != Caveat.Code.STALE_SOURCE)
                .toList();
    }

    /** Those of a listing of the table at the labels' instants. A row that is missing has no label that could say so. */
    List<Caveat> caveatsOfTable() {
        return instants().stream()
                .map(at -> new RowCaveats(snapshot, table, at, name -> false)
                        .of(
                                RowCaveats.Subject.TABLE,
                                KnownAt.despiteRewrites(store, () -> reader.marks(at)),
                                List.of()))
                .flatMap(caveats -> repeatable(caveats).stream())
                .distinct()
                .toList();
    }

    private List<Long> instants() {
        return source.atMicros().isEmpty() ? List.of(ReadSnapshot.EVERYTHING) : source.atMicros();
    }

    Column column(String name) {
        Column column = table.contract().column(name);
        if (column == null
                || snapshot.definition().redaction().dropped(table.name()).contains(column.name())) {
            throw UserError.invalid(
                    "invalid_labels",
                    "a stored column of " + table.name(),
                    UserError.quote(name),
                    Spelling.suggest(
                                    name,
                                    table.contract().columns().stream()
                                            .map(Column::name)
                                            .toList()) + " For an entity, say which column it is with --entity.");
        }
        return column;
    }

    private double highestDraw(int timePlace) {
        int count = source.sample().count();
        if (count == Integer.MAX_VALUE) {
            return source.sample().share();
        }
        Queue<Double> lowest = new PriorityQueue<>(Comparator.reverseOrder());
        forEach(
                timePlace,
                (page, atMicros) -> page.forEach(step -> {
                    lowest.add(source.sample().draw(keyOf(step), atMicros));
                    if (lowest.size() > count) {
                        lowest.remove();
                    }
                }));
        return Objects.requireNonNullElse(lowest.peek(), 0.0);
    }

    /** A row without a time is no label. */
    void forEach(int timePlace, Sink sink) {
        for (long at : instants()) {
            snapshot.coverage(table).horizon().require(table.name(), at, snapshot.known());
            for (List<Step> page = page(null, at); !page.isEmpty(); page = page(keyOf(page.get(page.size() - 1)), at)) {
                sink.accept(labelsAmong(page, timePlace), at);
            }
        }
    }

    private List<Step> labelsAmong(List<Step> page, int timePlace) {
        List<RowImage> rows = page.stream().map(TableLabels::rowOf).toList();
        List<Boolean> passes = filter == null ? Collections.nCopies(rows.size(), true) : filter.test(rows);
        return IntStream.range(0, rows.size())
                .filter(i -> passes.get(i) && (timePlace < 0 || rows.get(i).value(timePlace) != null))
                .mapToObj(page::get)
                .toList();
    }

    /** @param atMicros null if the label's time is among the row's columns */
    static List<@Nullable String> cells(RowImage row, int[] places, @Nullable Long atMicros) {
        List<@Nullable String> cells = new ArrayList<>();
        IntStream.of(places).forEach(place -> cells.add(row.value(place)));
        if (atMicros != null) {
            cells.add(Micros.text(atMicros));
        }
        return cells;
    }

    static RowImage rowOf(Step alive) {
        return requireNonNull(alive.after());
    }

    private List<Step> page(@Nullable String after, long atMicros) {
        return KnownAt.despiteRewrites(
                store,
                () -> reader.pageOfRows(
                        List.copyOf(reader.rowsAfter(after, PAGE, atMicros).values())));
    }

    private static String keyOf(Step step) {
        return step.version().change().key();
    }
}
