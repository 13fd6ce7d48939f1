package dev.stichtag.ingest.imports;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.files.TableFileException;
import dev.stichtag.history.ImportBounds;
import dev.stichtag.history.ImportedPeriod;
import dev.stichtag.history.StoredTable;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One history file on its way into one table: first {@link #check}, then {@link #store}. Not for the event loop. */
public final class HistoryImport {
    private final StoreWriter store;
    private final ChangeWriter writer;
    private final StoredTable table;
    private final Source source;
    private final Path path;
    private final ImportOptions layout;
    private final Set<Column> dropped;
    private final long nowMicros;

    private @Nullable Summary checked;

    /** @param empty rows whose period holds no instant */
    public record Summary(
            String table,
            long rows,
            long empty,
            long gaps,
            @Nullable Instant earliest,
            List<String> ignoredColumns) {}

    public record Result(@JsonUnwrapped Summary file, long applied, long duplicate) {}

    public HistoryImport(
            StoreWriter store,
            ChangeWriter writer,
            Project project,
            StoredTable table,
            Path path,
            ImportOptions layout) {
        this.store = store;
        this.writer = writer;
        this.table = table;
        this.path = path;
        this.layout = layout;
        source = project.source(table.table().source());
        nowMicros = store.clockMicros();
        dropped = project.droppedColumns(table.table())
                .flatMap(column -> column.versions().stream())
                .collect(Collectors.toSet());
    }

    private HistoryFile open() {
        return new HistoryFile(
                path,
                table.contract(),
                dropped,
                layout,
                (row, fromMicros) -> writer.admitImported(table, source, row, fromMicros),
                nowMicros);
    }

    /**
     * Reads the whole file and stores nothing. Returns what it holds.
     *
     * @throws UserError at the first fault, with its line
     */
    public Summary check() throws IOException {
        long empty = 0;
        long earliestMicros = Long.MAX_VALUE;
        try (HistoryFile file = open();
                Overlaps overlaps = new Overlaps(file)) {
            for (List<HistoryFile.Entry> entries = file.next(); !entries.isEmpty(); entries = file.next()) {
                for (HistoryFile.Entry entry : entries) {
                    overlaps.add(entry);
                    if (entry.isEmpty()) {
                        empty++;
                    } else {
                        earliestMicros = Math.min(earliestMicros, entry.period().fromMicros());
                    }
                }
                store.await(refuseContradictions(store, file, held(entries)));
            }
            long gaps = overlaps.check(layout.inclusive() != null);
            Instant earliest = file.rowCount() == empty ? null : Micros.instant(earliestMicros);
            checked = new Summary(table.name(), file.rowCount(), empty, gaps, earliest, file.ignoredColumns());
            return checked;
        } catch (TableFileException e) {
            throw HistoryFile.refusal("a file that can be read exactly", "a fault", String.valueOf(e.getMessage()));
        }
    }

    /**
     * Writes the file in batches. The table's history starts earlier only once all of them are stored.
     *
     * @param progress takes the number of rows done
     */
    public Result store(LongConsumer progress) {
        Summary summary = requireNonNull(checked, "The file is checked first");
        long done = 0;
        long applied = 0;
        try (HistoryFile file = open()) {
            for (List<HistoryFile.Entry> entries = file.next(); !entries.isEmpty(); entries = file.next()) {
                applied += write(file, held(entries));
                done += entries.size();
                progress.accept(done);
            }
        }
        Instant earliest = summary.earliest();
        if (earliest != null) {
            store.inBatch(batch -> ImportBounds.noteStart(batch, table, Micros.of(earliest)));
        }
        return new Result(summary, applied, summary.rows() - summary.empty() - applied);
    }

    private static List<HistoryFile.Entry> held(List<HistoryFile.Entry> entries) {
        return entries.stream().filter(entry -> !entry.isEmpty()).toList();
    }

    /** Returns how many rows added anything. Another pod may have imported something since the check. */
    private long write(HistoryFile file, List<HistoryFile.Entry> entries) {
        List<Validation.Admitted> records = new ArrayList<>();
        List<Long> lines = new ArrayList<>();
        entries.forEach(entry -> entry.changes(table.contract()).forEach(change -> {
            records.add(new Validation.Admitted(table.contract(), change, List.of()));
            lines.add(entry.line());
        }));
        List<Outcome> outcomes =
                writer.writeAdmitted(table, records, batch -> refuseContradictions(batch, file, entries));
        Set<Long> applied = new HashSet<>();
        for (int i = 0; i < outcomes.size(); i++) {
            if (outcomes.get(i) == Outcome.APPLIED) {
                applied.add(lines.get(i));
            }
        }
        return applied.size();
    }

    private Uni<Void> refuseContradictions(StoreReader sql, HistoryFile file, List<HistoryFile.Entry> entries) {
        return ImportedPeriod.stored(
                        sql,
                        table,
                        entries.stream()
                                .map(entry -> entry.period().version().key())
                                .collect(Collectors.toSet()))
                .invoke(stored -> refuseContradictions(stored, file, entries))
                .replaceWithVoid();
    }

    private static void refuseContradictions(
            Map<String, NavigableMap<Long, ImportedPeriod>> stored, HistoryFile file, List<HistoryFile.Entry> entries) {
        for (HistoryFile.Entry entry : entries) {
            NavigableMap<Long, ImportedPeriod> ofKey =
                    stored.get(entry.period().version().key());
            ImportedPeriod other = ofKey == null ? null : entry.period().contradictionIn(ofKey);
            if (other != null) {
                throw UserError.conflict(
                        "import_conflict",
                        "rows that agree with earlier imports",
                        "that " + file.place(entry.line()) + " contradicts its key's version from "
                                + Micros.text(other.fromMicros())
                                + (other.untilMicros() == ImportedPeriod.OPEN
                                        ? ""
                                        : " to " + Micros.text(other.untilMicros())),
                        "What is imported stays, so correct the row or remove it.");
            }
        }
    }
}
