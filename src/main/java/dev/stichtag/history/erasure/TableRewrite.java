package dev.stichtag.history.erasure;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.HistoryRewrite;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.Version;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.Batch;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Rewrites records of one table together with all that is derived from them, in one batch that holds the table alone. */
final class TableRewrite {
    /** So many keys are rewritten in one batch, which the table's writers wait for. */
    static final int KEYS_AT_ONCE = 500;

    private final Batch batch;
    private final StoredTable table;
    private final List<DerivedData> derived;
    private final HistoryRewrite history;

    TableRewrite(ErasureParts parts, Batch batch, StoredTable table) {
        this.batch = batch;
        this.table = table;
        derived = parts.derived();
        derived.forEach(each -> each.lock(batch, table));
        history = new HistoryRewrite(batch, table, parts.entityIndexes());
    }

    void run(Collection<String> keys, long through, HistoryRewrite.Edit edit, HistoryRewrite.Listener listener) {
        Set<String> all = history.withHeirs(keys);
        List<Runnable> after =
                derived.stream().map(each -> each.deriveAnew(batch, table, all)).toList();
        history.run(all, through, edit, listener);
        after.forEach(Runnable::run);
    }

    /** Every pod also empties its cache. It adds the marks for the entities that change. */
    void erase(Collection<String> keys, UnaryOperator<Change> edit, ErasureMarks marks) {
        if (!keys.isEmpty()) {
            ChangedEntities changed = new ChangedEntities();
            run(keys, Version.PENDING, (change, seq) -> edit.apply(change), changed);
            changed.mark(marks, history.forgetEmptyEntities());
            derived.forEach(each -> each.erase(batch, changed.all()));
            batch.touches().rewrite();
        }
    }
}
