package dev.stichtag.ingest.capture.engine;

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import io.debezium.engine.spi.OffsetCommitPolicy;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Semaphore;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Values;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Runs one connector, and speaks {@link Messages} on its standard streams. It confirms a position to the source only after
 * the service has stored it, and ends when its input does.
 */
public final class EmbeddedDebezium {
    /** No topic can have this name. */
    private static final String NOTIFICATIONS = "(notifications)";

    private static final int BATCH_BYTES = 8 << 20;

    private final DataOutputStream out;
    private final Semaphore stored = new Semaphore(0);
    private final JsonConverter keys = converter(true, true);
    private final JsonConverter values = converter(false, true);
    private final JsonConverter positions = converter(false, false);
    private boolean snapshotDone;
    private int historySent;

    private EmbeddedDebezium(DataOutputStream out, Messages.Start start) {
        this.out = out;
        snapshotDone = start.position() != null;
        historySent = start.schemaHistory().size();
    }

    public static void main(String... arguments) throws IOException {
        DataOutputStream out =
                new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16));
        System.setOut(System.err);
        DataInputStream in = new DataInputStream(System.in);
        Messages.Start start = Messages.Start.read(in);
        EmbeddedDebezium debezium = new EmbeddedDebezium(out, start);
        new Thread(() -> debezium.run(start)).start();
        try {
            while (in.read() >= 0) {
                debezium.stored.release();
            }
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private static JsonConverter converter(boolean ofKeys, boolean withSchemas) {
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", withSchemas, "replace.null.with.default", false), ofKeys);
        return converter;
    }

    private void run(Messages.Start start) {
        GivenOffset.position = start.position();
        RelayedSchemaHistory.RECORDS.addAll(start.schemaHistory());
        Properties settings = new Properties();
        settings.putAll(start.settings());
        settings.put("offset.storage", GivenOffset.class.getName());
        settings.put("schema.history.internal", RelayedSchemaHistory.class.getName());
        settings.put("notification.enabled.channels", "sink");
        settings.put("notification.sink.topic.name", NOTIFICATIONS);
        try {
            DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
                    .using(settings)
                    .using(OffsetCommitPolicy.always())
                    .using((DebeziumEngine.CompletionCallback) (success, message, failure) -> fail(failure))
                    .notifying(this::relay)
                    .build()
                    .run();
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    private void relay(
            List<RecordChangeEvent<SourceRecord>> events,
            DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> committer)
            throws InterruptedException {
        List<Messages.Entry> entries = new ArrayList<>();
        Map<String, ?> offset = null;
        long bytes = 0;
        for (int i = 0; i < events.size(); i++) {
            SourceRecord record = events.get(i).record();
            offset = record.sourceOffset() == null || record.sourceOffset().isEmpty() ? offset : record.sourceOffset();
            if (NOTIFICATIONS.equals(record.topic())) {
                snapshotDone |= "COMPLETED".equals(((Struct) record.value()).getString("type"));
            } else {
                Messages.Entry entry = entry(record);
                entries.add(entry);
                bytes += entry.value() == null ? 0 : entry.value().length;
            }
            if (bytes > BATCH_BYTES || i == events.size() - 1) {
                sendAndWait(entries, snapshotDone ? offset : null);
                entries.clear();
                bytes = 0;
            }
        }
        for (RecordChangeEvent<SourceRecord> event : events) {
            committer.markProcessed(event);
        }
        committer.markBatchFinished();
    }

    private Messages.Entry entry(SourceRecord record) {
        Map<String, String> headers = new LinkedHashMap<>();
        for (Header header : record.headers()) {
            if (header.value() != null && !header.key().startsWith("__debezium.context.")) {
                headers.put(header.key(), Values.convertToString(header.schema(), header.value()));
            }
        }
        return new Messages.Entry(
                record.topic(),
                headers,
                keys.fromConnectData(record.topic(), record.keySchema(), record.key()),
                values.fromConnectData(record.topic(), record.valueSchema(), record.value()));
    }

    private void sendAndWait(List<Messages.Entry> entries, @Nullable Map<String, ?> offset)
            throws InterruptedException {
        List<String> history = RelayedSchemaHistory.from(historySent);
        historySent += history.size();
        send(new Messages.Output(
                entries,
                offset == null ? null : new String(positions.fromConnectData("", null, offset), StandardCharsets.UTF_8),
                history,
                null));
        stored.acquire();
    }

    private synchronized void send(Messages.Output output) {
        try {
            output.write(out);
        } catch (IOException serviceIsGone) {
            Runtime.getRuntime().halt(0);
        }
    }

    private void fail(@Nullable Throwable failure) {
        send(new Messages.Output(
                List.of(), null, List.of(), failure == null ? "it has stopped" : Failures.describe(failure)));
        Runtime.getRuntime().halt(1);
    }
}
