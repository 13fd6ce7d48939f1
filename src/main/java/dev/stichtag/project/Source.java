package dev.stichtag.project;

import dev.stichtag.source.debezium.ConnectorSettings;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A database whose changes we read.
 *
 * @param topics further topics that carry its changes, after routing
 * @param settle how far the watermark stays behind the newest commit
 * @param awaitMarkers whether the watermark waits for the counts in transaction markers
 * @param pushedInOrder whether changes are pushed in commit order, so that pushes may move the watermark
 * @param captured whether we run its connector ourselves
 * @param staleAfter how far the watermark may be behind the clock; zero for no limit, and null for the default
 */
public record Source(
        String name,
        String topicPrefix,
        @Nullable Pattern topics,
        @Nullable String url,
        ConnectorSettings wire,
        Duration settle,
        boolean awaitMarkers,
        boolean pushedInOrder,
        @Nullable Duration staleAfter,
        @Nullable RegistrySettings registry,
        @Nullable PollSettings polling,
        boolean captured,
        ReconcileSettings reconciling) {

    /** Matches every topic of this source: tables, transaction markers, schema records and heartbeats. */
    public String topicPattern() {
        String own = Pattern.quote(topicPrefix) + "(\\..+)?|" + Pattern.quote(heartbeatTopic());
        return topics == null ? own : own + "|(?:" + topics.pattern() + ")";
    }

    public boolean isControlTopic(String topic) {
        return topic.equals(topicPrefix)
                || topic.equals(heartbeatTopic())
                || topic.equals(topicPrefix + "." + wire.get("topic.transaction", "transaction"));
    }

    private String heartbeatTopic() {
        return wire.get("topic.heartbeat.prefix", "__debezium-heartbeat") + "." + topicPrefix;
    }

    /** Leaves out the address, which holds a password. */
    @Override
    public String toString() {
        return name;
    }
}
