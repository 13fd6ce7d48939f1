package dev.stichtag.feature.window;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.RequestValidator;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.EntitySpellings;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.window.WindowAnswers.LateChange;
import dev.stichtag.feature.window.WindowAnswers.LateChangePage;
import dev.stichtag.feature.window.WindowAnswers.ListedWindow;
import dev.stichtag.feature.window.WindowAnswers.WindowPage;
import dev.stichtag.feature.window.WindowAnswers.WindowValue;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.TableChange;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.PageOfRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists closed windows and late changes. It first waits for the closer, so it shows all that is stored. */
public record WindowListings(
        StoreReader store, Definitions definitions, ReadSnapshots snapshots, WindowCloser closer, Evaluator evaluator) {
    private static final int CAUSES_PER_ENTRY = 100;
    private static final int CHANGES_TRACED = 10_000;
    private static final int WINDOWS_TRACED = 100;
    /** What an entry {@code p} adds to a page, with about 500 bytes to describe a cause. */
    private static final String ENTRY_BYTES =
            "500 + coalesce(octet_length(p.value), 0) + 500 * least(json_array_length(coalesce(p.causes, '[]')::json), "
                    + CAUSES_PER_ENTRY + ")";

    private static final String ENTRIES =
            "SELECT e.*, (SELECT stored_us FROM batch WHERE number = e.known) AS stored_us FROM window_entry e ";

    private record Subject(ReadSnapshot snapshot, WindowSeries series) {
        ServedView view() {
            return series.view();
        }

        TypedFeature feature() {
            return series.feature();
        }

        List<Caveat> caveats(List<Row> entries, List<Caveat> ofEntities) {
            List<Caveat> caveats = new ArrayList<>();
            for (StoredTable table : series.plan().tables()) {
                caveats.addAll(snapshot.coverage(table).caveats(snapshot.visibleMicros(), snapshot.visibleMicros()));
                entries.stream()
                        .mapToLong(entry -> entry.getLong("start_us"))
                        .min()
                        .ifPresent(start -> caveats.addAll(
                                snapshot.coverage(table).reconstructed(snapshot.visibleMicros(), start)));
            }
            caveats.addAll(ofEntities);
            caveats.addAll(new Dependencies(view(), List.of(feature())).inexactComparisons());
            return Caveat.distinct(caveats);
        }
    }

    /** An entity's closed windows that ever held a row, newest first. */
    public WindowPage windows(
            String viewName,
            List<String> entityParts,
            String featureName,
            ReadTime when,
            @Nullable Long beforeMicros,
            int limit) {
        Subject subject = subject(viewName, featureName, when);
        String entity = subject.view().entity(entityParts);
        new RequestValidator(subject.snapshot.definition(), subject.view()).check(entity, RequestInputs.NOTHING);
        String stored = subject.view().stored(entity);
        closer.await(subject.series, stored, subject.snapshot.known());
        // A window that only a late change filled is not listed under a receipt from before that change.
        String shown = "series_id = $1 AND entity = $2 AND known <= $3 AND visible_us <= $4";
        int series = subject.series.id();
        ReadSnapshot snapshot = subject.snapshot;
        PageOfRows starts = PageOfRows.read(
                store,
                """
                SELECT start_us, (SELECT sum(%3$s) FROM window_entry p WHERE %1$s AND start_us = c.start_us) AS bytes
                FROM window_entry c WHERE %1$s AND entry = 1 AND start_us < $5 AND EXISTS (
                    SELECT FROM window_state w WHERE (w.series_id, w.entity, w.start_us) = (c.series_id, c.entity, c.start_us) AND %2$s)
                ORDER BY start_us DESC LIMIT $6""".formatted(shown, KnownAt.by("w.first_id", "$3"), ENTRY_BYTES),
                "p.bytes",
                limit,
                series,
                stored,
                snapshot.known(),
                snapshot.visibleMicros(),
                Objects.requireNonNullElse(beforeMicros, Long.MAX_VALUE),
                limit + 1L);
        List<Row> rows = store.rows(
                ENTRIES + "WHERE " + shown + " AND start_us = ANY($5) ORDER BY start_us DESC, entry",
                series,
                stored,
                snapshot.known(),
                snapshot.visibleMicros(),
                starts.rows().stream().map(row -> row.getLong("start_us")).toArray(Long[]::new));
        Map<TableChange, Provenance> origins = origins(subject, rows);
        List<ListedWindow> windows = rows.stream()
                .collect(Collectors.groupingBy(row -> row.getLong("start_us"), LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(entries -> window(subject, entries, origins))
                .toList();
        return new WindowPage(
                subject.view().name(),
                subject.feature().name(),
                Words.of(subject.series.tumbling().late()),
                entity,
                windows,
                starts.more() ? windows.get(windows.size() - 1).start() : null,
                subject.caveats(rows, caveats(subject, Stream.of(stored), rows)),
                snapshot.time());
    }

    /** The late changes of all entities, in the order in which they were recorded. */
    public LateChangePage lateChanges(String viewName, String featureName, ReadTime when, long afterId, int limit) {
        Subject subject = subject(viewName, featureName, when);
        closer.await(subject.series, null, subject.snapshot.known());
        PageOfRows page = PageOfRows.read(
                store,
                ENTRIES
                        + "WHERE series_id = $1 AND entry > 1 AND id > $2 AND known <= $3 AND visible_us <= $4 ORDER BY id LIMIT $5",
                ENTRY_BYTES,
                limit,
                subject.series.id(),
                afterId,
                subject.snapshot.known(),
                subject.snapshot.visibleMicros(),
                limit + 1L);
        List<Row> rows = page.rows();
        List<LateChange> late = lateChanges(subject, rows);
        List<Caveat> caveats = caveats(subject, rows.stream().map(row -> row.getString("entity")), rows);
        if (new HistoryReader(store, subject.view().table(), subject.snapshot.known())
                .marks(subject.snapshot.visibleMicros())
                .quarantined()) {
            caveats.add(new Caveat(
                    Caveat.Code.QUARANTINED_CHANGES,
                    "The quarantine holds changes of " + subject.view().table().name() + ", which may be late"));
        }
        return new LateChangePage(
                subject.view().name(),
                subject.feature().name(),
                Words.of(subject.series.tumbling().late()),
                late,
                page.nextId(),
                subject.caveats(rows, caveats),
                subject.snapshot.time());
    }

    private List<LateChange> lateChanges(Subject subject, List<Row> rows) {
        Map<TableChange, Provenance> origins = origins(subject, rows);
        UnaryOperator<String> spelled = EntitySpellings.of(
                store,
                subject.view(),
                rows.stream().map(row -> row.getString("entity")).toList());
        return rows.stream()
                .map(row -> new LateChange(
                        spelled.apply(row.getString("entity")),
                        instant(row, "start_us"),
                        instant(row, "end_us"),
                        entry(subject, row, origins)))
                .toList();
    }

    /** The closed windows for which one source transaction came late. */
    public WindowAnswers.RevisedWindows revisedBy(String source, String transaction, ReadTime when) {
        ReadSnapshot snapshot = snapshots.ofAllTables(when);
        List<TableChange> changes = snapshot.definition().catalog().tablesOf(source).stream()
                .filter(table -> transaction.indexOf(0) < 0)
                .flatMap(table -> new HistoryReader(store, table, snapshot.known())
                        .changesOf(transaction, 0, CHANGES_TRACED + 1).stream().map(id -> new TableChange(table, id)))
                .toList();
        Map<TableChange, Provenance> origins = TableChange.describe(store, changes);
        Set<Integer> tableIds =
                changes.stream().map(change -> change.table().id()).collect(Collectors.toSet());
        List<WindowAnswers.RevisedFeature> revised = new ArrayList<>();
        boolean complete = changes.size() <= CHANGES_TRACED;
        for (WindowSeries series : WindowSeries.of(snapshot.definition().views().values())) {
            if (snapshot.definition().redaction().allows(series.view(), series.feature())
                    && tableIds.stream().anyMatch(series::reads)) {
                Subject subject = new Subject(snapshot, series);
                List<Row> rows = entriesBlaming(subject, origins);
                complete &= rows.size() <= WINDOWS_TRACED;
                revised.add(new WindowAnswers.RevisedFeature(
                        series.view().name(),
                        series.feature().name(),
                        lateChanges(subject, rows.stream().limit(WINDOWS_TRACED).toList())));
            }
        }
        revised.removeIf(each -> each.lateChanges().isEmpty());
        return new WindowAnswers.RevisedWindows(revised, complete, snapshot.time());
    }

    /** An entry has the batch of its changes, or that of the window's closing if that is later. */
    private List<Row> entriesBlaming(Subject subject, Map<TableChange, Provenance> changes) {
        closer.await(subject.series, null, subject.snapshot.known());
        Long[] batches = changes.values().stream()
                .map(Provenance::batch)
                .distinct()
                .sorted()
                .toArray(Long[]::new);
        return store.rows(ENTRIES + """
                        WHERE series_id = $1 AND entry > 1 AND known BETWEEN $2 AND $3 AND (known = ANY($4) OR known = (
                            SELECT known FROM window_entry c WHERE (c.series_id, c.entity, c.start_us, c.entry) = (e.series_id, e.entity, e.start_us, 1)))
                        ORDER BY id""", subject.series.id(), batches[0], subject.snapshot.known(), batches).stream()
                .filter(row -> causes(subject, row).map(TableChange::record).anyMatch(changes::containsKey))
                .toList();
    }

    /** Each window is looked at as of its entries, and now: a late change whose value is not known may have made no entry. */
    private List<Caveat> caveats(Subject subject, Stream<String> entities, List<Row> entries) {
        ReadSnapshot snapshot = subject.snapshot;
        WindowCaveats finder = new WindowCaveats(evaluator, subject.series);
        List<Caveat> caveats = new ArrayList<>();
        finder.of(entities.distinct()
                        .map(entity ->
                                new WindowCaveats.Asked(entity, 0, 0, snapshot.known(), snapshot.visibleMicros()))
                        .toList())
                .forEach(found -> caveats.addAll(found.marks()));
        List<WindowCaveats.Asked> asked = new ArrayList<>();
        for (Row row : snapshot.definition().keepsFirstMeaning() ? List.<Row>of() : entries) {
            String entity = row.getString("entity");
            long start = row.getLong("start_us");
            long end = row.getLong("end_us");
            asked.add(new WindowCaveats.Asked(entity, start, end, row.getLong("known"), row.getLong("visible_us")));
            asked.add(new WindowCaveats.Asked(entity, start, end, snapshot.known(), snapshot.visibleMicros()));
        }
        if (finder.of(asked).stream().anyMatch(WindowCaveats.Found::readsUnknownValue)) {
            caveats.add(WindowCaveats.UNKNOWN_VALUE);
        }
        return caveats;
    }

    private Subject subject(String viewName, String featureName, ReadTime when) {
        ReadSnapshot snapshot = snapshots.await(when, definition -> {
            ServedView view = definitions.view(definition, viewName);
            return new Dependencies(view, List.of(view.feature(featureName))).tables();
        });
        ServedView view = definitions.view(snapshot.definition(), viewName);
        TypedFeature feature = view.feature(featureName);
        snapshot.definition().redaction().require(view, List.of(feature));
        if (feature.feature().tumbling() == null) {
            throw UserError.invalid(
                    "not_tumbling",
                    "a feature with a tumbling window",
                    feature.name() + ", which has none",
                    "Only tumbling windows close. Ask for its lineage instead.");
        }
        if (!view.recordsWindows(feature)) {
            throw UserError.invalid(
                    "windows_not_recorded",
                    "a definition under which the windows of " + feature.name() + " were recorded",
                    "one from before those with lookups were",
                    "Ask with as_of alone, once /v1/status shows the views as built.");
        }
        return new Subject(snapshot, new WindowSeries(view, feature));
    }

    private static ListedWindow window(Subject subject, List<Row> rows, Map<TableChange, Provenance> origins) {
        List<WindowValue> entries =
                rows.stream().map(row -> entry(subject, row, origins)).toList();
        List<WindowValue> revisions = subject.series.revises() ? entries : entries.subList(0, 1);
        return new ListedWindow(
                instant(rows.get(0), "start_us"),
                instant(rows.get(0), "end_us"),
                revisions.get(revisions.size() - 1).value().get("value"),
                revisions.size(),
                revisions,
                entries.subList(1, entries.size()));
    }

    private static Instant instant(Row row, String column) {
        return Micros.instant(row.getLong(column));
    }

    private static WindowValue entry(Subject subject, Row row, Map<TableChange, Provenance> origins) {
        boolean listedOnly = !subject.series.revises() && row.getInteger("entry") > 1;
        return new WindowValue(
                listedOnly ? null : row.getInteger("entry"),
                Fields.of(
                        listedOnly ? "value_if_revised" : "value",
                        subject.feature().toJson(row.getString("value"))),
                instant(row, "visible_us"),
                row.getLong("known"),
                instant(row, "stored_us"),
                causes(subject, row)
                        .limit(CAUSES_PER_ENTRY)
                        .map(origins::get)
                        .filter(Objects::nonNull)
                        .toList(),
                causes(subject, row).count(),
                row.getString("failure"));
    }

    private Map<TableChange, Provenance> origins(Subject subject, List<Row> rows) {
        return TableChange.describe(
                store,
                rows.stream()
                        .flatMap(row -> causes(subject, row).limit(CAUSES_PER_ENTRY))
                        .toList());
    }

    private static Stream<TableChange> causes(Subject subject, Row row) {
        return WindowEntry.causes(subject.view(), row.getString("causes"));
    }
}
