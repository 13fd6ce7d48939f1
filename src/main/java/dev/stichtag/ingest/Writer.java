package dev.stichtag.ingest;

import dev.stichtag.change.InputRecord;
import dev.stichtag.history.Activity;
import dev.stichtag.history.Appender;
import dev.stichtag.history.Groupings;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.project.Source;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Failures;
import dev.stichtag.store.Store;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** Writes records to the store, one batch at a time for each caller. Not for the event loop. */
public final class Writer {
    private static final int MAX_ATTEMPTS = 8;

    private final Store store;
    private final Judge judge;
    private final Groupings groupings;
    private final Activity activity;
    private final Reporter reporter;

    /** What a caller adds to the batch, after its changes and before its commit. It may run more than once. */
    interface Rider {
        void ride(Batch batch, List<Outcome> outcomes);
    }

    /** @param streamed whether the records come from Kafka */
    record Delivery(boolean streamed, Set<Integer> tablesAlone, Rider rider) {}

    public Writer(
            Store store,
            Collection<Source> sources,
            StoredCatalog catalog,
            Groupings groupings,
            Activity activity,
            MeterRegistry meters) {
        this.store = store;
        this.groupings = groupings;
        this.activity = activity;
        judge = new Judge(sources, catalog);
        reporter = new Reporter(meters, catalog);
    }

    /** Returns each record's outcome once all are durable and readable. */
    public List<Outcome> push(List<InputRecord> records) {
        return write(judge(records), new Delivery(false, Set.of(), (batch, outcomes) -> {}));
    }

    List<Judged> judge(List<InputRecord> records) {
        return records.stream().map(judge::judge).toList();
    }

    /** @throws Failures.Outage after which the batch may or may not be stored. Writing it again is safe */
    List<Outcome> write(List<Judged> records, Delivery delivery) {
        boolean alone = !delivery.tablesAlone.isEmpty();
        for (int attempt = 1; ; attempt++) {
            try {
                boolean tablesAlone = alone;
                Written written = store.batch(
                        batch -> new Writing(batch, groupings, activity, records).write(delivery, tablesAlone));
                reporter.report(records, written);
                return written.outcomes();
            } catch (Appender.NeedsTableAlone e) {
                alone = true;
            } catch (Failures.Rejected e) {
                if (!e.isContention() || attempt == MAX_ATTEMPTS) {
                    throw e;
                }
                alone = true;
            }
        }
    }
}
