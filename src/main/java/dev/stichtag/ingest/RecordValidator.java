package dev.stichtag.ingest;

import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.RecordRedactor;
import dev.stichtag.history.quarantine.Quarantine;
import dev.stichtag.project.Project;
import dev.stichtag.project.RegistrySettings;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.project.contract.Protection;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.source.debezium.AvroFormat;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.Message;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.RecordDecoder;
import dev.stichtag.source.debezium.RedactedRecords;
import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Keys;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Decodes a record and holds it to its contract. Safe for several threads, and not for the event loop. */
final class RecordValidator implements RecordRedactor {
    private static final ValidatedRecord CONTROL = new ValidatedRecord.Skipped(Outcome.CONTROL);
    private static final ValidatedRecord IGNORED = new ValidatedRecord.Skipped(Outcome.IGNORED);

    private final RecordDecoder decoder = new RecordDecoder();
    private final StoredCatalog catalog;
    private final TopicRouter router;
    private final Protections protections;
    private final Map<String, AvroFormat> avro = new HashMap<>();

    RecordValidator(Project project, StoredCatalog catalog, StoreWriter store) {
        this.catalog = catalog;
        router = new TopicRouter(project.sources().values(), catalog);
        protections = new Protections(project, catalog, store);
        for (Source source : project.sources().values()) {
            RegistrySettings registry = source.registry();
            if (registry != null) {
                RegistryClient client = new RegistryClient(source.name(), registry);
                avro.put(source.name(), new AvroFormat(registry.series(), registry.idBytes(), client::schema));
            }
        }
    }

    /** @throws UserError while a schema registry that the record needs is not available */
    ValidatedRecord validate(InputRecord record) {
        TopicRouter.Route route = router.route(record.topic());
        Source topicSource = route.source();
        Message message = decode(record, topicSource);
        if (message instanceof Message.Envelope envelope) {
            return change(record, route, envelope);
        }
        if (message instanceof Message.Marker marker && topicSource != null) {
            Map<String, Long> counts = new TreeMap<>();
            marker.counts().forEach((name, count) -> {
                StoredTable table = router.table(topicSource, name);
                counts.merge(table == null ? name : table.name(), count, Long::sum);
            });
            return new ValidatedRecord.Marked(
                    catalog.sourceId(topicSource.name()),
                    new Message.Marker(marker.transaction(), marker.end(), marker.commitMicros(), counts));
        }
        if (message instanceof Message.Commit commit) {
            Source source = router.source(route, record.topic(), commit.sourceName());
            return source == null
                    ? CONTROL
                    : new ValidatedRecord.SourceProgress(
                            Outcome.CONTROL, catalog.sourceId(source.name()), commit.commitMicros());
        }
        if (message instanceof Message.Unreadable unreadable) {
            return route.matters() ? unreadable(record, route, unreadable.reason()) : IGNORED;
        }
        return message instanceof Message.Control control && control.tombstone() && topicSource != null
                ? tombstone(record, route, topicSource)
                : CONTROL;
    }

    private Message decode(InputRecord record, @Nullable Source source) {
        return source == null
                ? decoder.decode(record, null)
                : decoder.decode(record, source.wire(), avro.get(source.name()));
    }

    @Override
    public @Nullable Change read(InputRecord record) {
        ValidatedRecord validated = validate(record);
        return validated instanceof ValidatedRecord.Admitted admitted
                ? admitted.verdict().change()
                : validated instanceof ValidatedRecord.Rejected rejected
                        ? rejected.entry().change()
                        : null;
    }

    @Override
    public InputRecord without(
            InputRecord record, StoredTable table, List<ProtectedColumn> columns, boolean keepBefore) {
        TopicRouter.Route route = router.route(record.topic());
        Message message = decode(record, route.source());
        Source source = message instanceof Message.Envelope envelope
                ? router.source(route, record.topic(), envelope.sourceName())
                : null;
        if (source == null
                || !(message instanceof Message.Envelope envelope)
                || !table.equals(router.table(source, route, envelope.tableNames()))) {
            return record.value() == null ? record : protections.keepableUnread(record, route, !columns.isEmpty());
        }
        Message.Envelope rest = new Protection(table.table(), columns, false)
                .apply(keepBefore ? envelope : envelope.withoutBefore(), source.wire());
        return RedactedRecords.of(
                record,
                protections.apply(rest, table, source),
                table.contract().heading().physicalName());
    }

    private ValidatedRecord tombstone(InputRecord record, TopicRouter.Route route, Source source) {
        ConnectorSettings wire = source.wire();
        if (record.key() == null || !route.matters() || (wire.isFlattened() && !wire.sendsBareTombstones())) {
            return CONTROL;
        }
        StoredTable table = route.table() != null ? route.table() : routedFrom(record, source);
        if (table == null) {
            return CONTROL;
        }
        return wire.isFlattened()
                ? absence(record, table, source)
                : new ValidatedRecord.Tombstone(table, () -> absence(record, table, source));
    }

    /** On a merged topic, the table that the router has named in the key. */
    private @Nullable StoredTable routedFrom(InputRecord record, Source source) {
        Message message = decoder.decodeAbsence(record, avro.get(source.name()));
        String topic =
                message instanceof Message.Envelope absence ? source.wire().routedFrom(absence.row()) : null;
        return topic == null ? null : router.route(topic).table();
    }

    private ValidatedRecord absence(InputRecord record, StoredTable table, Source source) {
        Message message = decoder.decodeAbsence(record, avro.get(source.name()));
        return message instanceof Message.Envelope envelope
                ? admit(record, envelope, table, source)
                : unreadable(
                        record,
                        new TopicRouter.Route(source, table, true, false),
                        ((Message.Unreadable) message).reason());
    }

    private ValidatedRecord unreadable(InputRecord record, TopicRouter.Route route, String reason) {
        InputRecord kept = protections.keepableUnread(record, route, false);
        return new ValidatedRecord.Rejected(
                new Quarantine.Entry(kept, route.table(), QuarantineCause.UNREADABLE, reason, null, false));
    }

    private ValidatedRecord change(InputRecord record, TopicRouter.Route route, Message.Envelope envelope) {
        Source source = router.source(route, record.topic(), envelope.sourceName());
        if (source == null) {
            return IGNORED;
        }
        StoredTable table = router.table(source, route, envelope.tableNames());
        if (table == null && route.routed() && envelope.tableNames().stream().noneMatch(name -> name.contains("."))) {
            return unreadable(
                    record,
                    route,
                    "Neither the record nor its topic names its table in full; add db, schema and table to the transform's add.fields");
        }
        if (table == null) {
            return envelope.origin() == Origin.LOG
                    ? new ValidatedRecord.SourceProgress(
                            Outcome.IGNORED, catalog.sourceId(source.name()), envelope.eventMicros())
                    : IGNORED;
        }
        return admit(record, envelope, table, source);
    }

    Message.Envelope protect(Message.Envelope envelope, StoredTable table, Source source) {
        return protections.apply(envelope, table, source);
    }

    private ValidatedRecord admit(InputRecord sent, Message.Envelope plain, StoredTable table, Source source) {
        Message.Envelope envelope = protections.apply(plain, table, source);
        InputRecord record = protections.keepable(sent, envelope, table, source);
        Validation verdict = table.table().admit(envelope, source.wire());
        if (verdict instanceof Validation.Rejected rejected) {
            Change readable = rejected.readable();
            Change change = readable != null
                    ? readable
                    : envelope.toChange(Keys.TABLE, envelope.op(), Map.of(), Set.of(), RowEvidence.NONE);
            return new ValidatedRecord.Rejected(new Quarantine.Entry(
                    record,
                    table,
                    rejected.cause(),
                    rejected.detail(),
                    change,
                    !change.key().equals(Keys.TABLE)));
        }
        return new ValidatedRecord.Admitted(
                record,
                table,
                (Validation.Admitted) verdict,
                envelope.metadata().trait());
    }
}
