package dev.stichtag.store.outbox;

import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.Words;
import java.util.List;
import java.util.UUID;

/** Puts events into the store's log. Debezium sends them if, and when, their batch commits. */
public final class Outbox {
    private Outbox() {}

    /** The rows are deleted at once, so the table stays empty whether or not a connector runs. */
    public static void write(Batch batch, List<OutboxEvent> events) {
        if (events.isEmpty()) {
            return;
        }
        new BulkRows<>(events)
                .text("id", event -> event.id().toString())
                .text("aggregatetype", event -> event.type().topic())
                .text("aggregateid", OutboxEvent::key)
                .text("type", event -> Words.of(event.type()))
                .text("payload", OutboxEvent::payload)
                .send(
                        batch,
                        "INSERT INTO outbox SELECT id::uuid, aggregatetype, aggregateid, type, payload FROM <rows>");
        batch.send("DELETE FROM outbox WHERE id = ANY($1)", (Object)
                events.stream().map(OutboxEvent::id).toArray(UUID[]::new));
    }
}
