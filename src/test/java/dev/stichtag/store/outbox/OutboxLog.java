package dev.stichtag.store.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Stores;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Reads a store's events from a replication slot, as the connector does, and holds each to its schema. */
public final class OutboxLog implements AutoCloseable {
    private final Connection connection;
    private final List<Sent> sent = new ArrayList<>();

    record Sent(String topic, String key, JsonValue event) {}

    public OutboxLog(String storeUrl) throws SQLException {
        connection = Stores.connect(storeUrl);
        try (Statement statement = connection.createStatement()) {
            statement.execute("CREATE PUBLICATION events FOR TABLE stichtag.outbox WITH (publish = 'insert')");
            statement.execute("SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput', true)");
        }
    }

    /** All that has been committed so far, in order. */
    List<Sent> all() {
        try (Statement statement = connection.createStatement();
                ResultSet messages = statement.executeQuery(
                        "SELECT data FROM pg_logical_slot_get_binary_changes(current_database(), NULL, NULL, 'proto_version', '1', 'publication_names', 'events')")) {
            while (messages.next()) {
                ByteBuffer message = ByteBuffer.wrap(messages.getBytes(1));
                if (message.get() == 'I') {
                    sent.add(inserted(message));
                }
            }
            return List.copyOf(sent);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public List<JsonValue> of(String type) {
        return all().stream()
                .map(Sent::event)
                .filter(event -> event.get("type").text().equals(type))
                .toList();
    }

    /** The relation's id and a tag, the number of columns, and then each column's tag, length and text. */
    private static Sent inserted(ByteBuffer message) {
        message.position(message.position() + Integer.BYTES + 1);
        String[] columns = new String[message.getShort()];
        for (int i = 0; i < columns.length; i++) {
            message.get();
            byte[] text = new byte[message.getInt()];
            message.get(text);
            columns[i] = new String(text, UTF_8);
        }
        JsonValue event = EventSchemas.checked(columns[4]);
        assertThat(List.of(columns[0], columns[3]))
                .containsExactly(event.get("id").text(), event.get("type").text());
        return new Sent(columns[1], columns[2], event);
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
