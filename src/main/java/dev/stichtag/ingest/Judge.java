package dev.stichtag.ingest;

import dev.stichtag.change.Change;
import dev.stichtag.change.Decoder;
import dev.stichtag.change.InputRecord;
import dev.stichtag.change.Keys;
import dev.stichtag.change.Message;
import dev.stichtag.change.Origin;
import dev.stichtag.contract.Cause;
import dev.stichtag.contract.Verdict;
import dev.stichtag.history.Quarantine;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.store.Store;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Decodes a record and holds it to its contract. Needs no store, and is safe for several threads. */
final class Judge {
    private static final Judged CONTROL = new Judged.Skipped(Outcome.CONTROL);
    private static final Judged IGNORED = new Judged.Skipped(Outcome.IGNORED);

    private final Decoder decoder = new Decoder();
    private final StoredCatalog catalog;
    private final Router router;

    Judge(Project project, StoredCatalog catalog, Store store) {
        this.catalog = catalog;
        router = new Router(project.sources().values(), catalog);
    }

    /** For a record that the quarantine has kept. */
    Judged judgeAgain(InputRecord kept) {
        return judge(kept);
    }

    Judged judge(InputRecord record) {
        Router.Route route = router.route(record.topic());
        Source topicSource = route.source();
        Message message = decoder.decode(record, topicSource == null ? null : topicSource.wire());
        if (message instanceof Message.Envelope envelope) {
            return change(record, route, envelope);
        }
        if (message instanceof Message.Marker marker && topicSource != null) {
            Map<String, Long> counts = new TreeMap<>();
            marker.counts().forEach((name, count) -> {
                StoredTable table = router.table(topicSource, name);
                counts.merge(table == null ? name : table.name(), count, Long::sum);
            });
            return new Judged.Marked(
                    catalog.sourceId(topicSource.name()),
                    new Message.Marker(marker.transaction(), marker.end(), marker.commitMicros(), counts));
        }
        if (message instanceof Message.Commit commit) {
            Source source = router.source(route, record.topic(), commit.sourceName());
            return source == null
                    ? CONTROL
                    : new Judged.Witness(Outcome.CONTROL, catalog.sourceId(source.name()), commit.commitMicros());
        }
        if (message instanceof Message.Unreadable unreadable) {
            return route.matters()
                    ? new Judged.Rejected(new Quarantine.Entry(
                            record, route.table(), Cause.UNREADABLE, unreadable.reason(), null, false))
                    : IGNORED;
        }
        return CONTROL;
    }

    private Judged change(InputRecord record, Router.Route route, Message.Envelope envelope) {
        Source source = router.source(route, record.topic(), envelope.sourceName());
        if (source == null) {
            return IGNORED;
        }
        StoredTable table = router.table(source, route, envelope.tableNames());
        if (table == null) {
            return envelope.origin() == Origin.LOG
                    ? new Judged.Witness(Outcome.IGNORED, catalog.sourceId(source.name()), envelope.eventMicros())
                    : IGNORED;
        }
        Verdict verdict = table.table().admit(envelope, source.wire());
        if (verdict instanceof Verdict.Rejected rejected) {
            Change readable = rejected.readable();
            Change change = readable != null
                    ? readable
                    : new Change(
                            Keys.TABLE,
                            envelope.op(),
                            envelope.origin(),
                            envelope.position(),
                            envelope.eventMicros(),
                            envelope.ingestionMicros(),
                            envelope.transaction(),
                            envelope.seen(),
                            Map.of(),
                            Set.of());
            return new Judged.Rejected(new Quarantine.Entry(
                    record,
                    table,
                    rejected.cause(),
                    rejected.detail(),
                    change,
                    !change.key().equals(Keys.TABLE)));
        }
        return new Judged.Admitted(record, table, (Verdict.Admitted) verdict);
    }
}
