package dev.stichtag.ingest;

import dev.stichtag.history.Backdating;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Project;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreWriter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Declares a project's known-since columns, and dates back the snapshot rows that were stored before. For one thread. */
public final class Backfill {
    private static final int BATCH = 2000;

    private final StoreWriter store;
    private final Project project;
    private final ChangeWriter writer;
    private final Deque<StoredTable> waiting = new ArrayDeque<>();

    /** @throws dev.stichtag.project.yaml.Mistakes.Found if the store has another column for a table */
    public Backfill(StoreWriter store, Project project, StoredCatalog catalog, ChangeWriter writer) {
        this.store = store;
        this.project = project;
        this.writer = writer;
        project.knownSince().forEach((name, declared) -> {
            Backdating.declare(store, catalog.table(name), declared);
            waiting.add(catalog.table(name));
        });
    }

    public boolean isDone() {
        return waiting.isEmpty();
    }

    /** Does one page of keys. Returns whether more is waiting. */
    public boolean step() {
        StoredTable table = waiting.getFirst();
        Backdating backdating = store.await(Backdating.load(store, table)).orElse(null);
        if (backdating == null || backdating.done()) {
            waiting.removeFirst();
            return !isDone();
        }
        Backdating.Page page = backdating.next(store);
        if (page.lastKey() == null) {
            store.batch(backdating::finish);
            Logger.getLogger(Backfill.class).infof("The stored rows of %s are dated back.", table.name());
            return true;
        }
        Set<String> dropped = project.droppedSlots(table.table());
        List<Validation.Admitted> versions = page.versions().stream()
                .map(version -> new Validation.Admitted(table.contract(), without(version, dropped), List.of()))
                .toList();
        Sequence.pages(versions, BATCH).forEach(some -> writer.writeAdmitted(table, some, ChangeWriter.NOTHING_MORE));
        backdating.advance(store, page.lastKey());
        return true;
    }

    /** A stored row may have values from before their column was dropped, which must not be stored once more. */
    private static Change without(Change version, Set<String> dropped) {
        Map<String, @Nullable String> values = new LinkedHashMap<>(version.values());
        dropped.forEach(slot -> values.replace(slot, null));
        return version.with(values, version.unavailable(), null);
    }
}
