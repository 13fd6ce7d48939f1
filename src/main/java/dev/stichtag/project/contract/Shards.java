package dev.stichtag.project.contract;

import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.source.debezium.Message;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.value.Words;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells apart the partitions or shards whose records a router has sent to one table's topic. */
final class Shards {
    private final List<String> ownNames;

    Shards(List<Contract> versions) {
        ownNames = versions.stream()
                .map(version -> version.heading().physicalName())
                .distinct()
                .toList();
    }

    /** See {@link RowEvidence#table}. */
    @Nullable
    String of(Message.Envelope envelope, ConnectorSettings settings) {
        List<String> names = envelope.metadata().physicalNames();
        Map<String, @Nullable Object> key = envelope.key();
        String routed = key != null && key.size() > 1 ? settings.routedFrom(key) : null;
        // A tombstone has only its key to say it, so the records before it must be named alike.
        String name = routed != null && (names.isEmpty() || settings.isFlattened())
                ? routed
                : names.isEmpty() ? null : names.get(0);
        if (name != null && !isOwn(name)) {
            return Words.printable(name);
        }
        // A snapshot of a partitioned table shows the rows of all its partitions under its own name.
        return routed != null && envelope.origin() != Origin.SNAPSHOT ? RowEvidence.OWN_TABLE : null;
    }

    /** Either may be qualified further than the other. */
    private boolean isOwn(String name) {
        for (String own : ownNames) {
            if (endsWithName(name, own) || endsWithName(own, name)) {
                return true;
            }
        }
        return false;
    }

    private static boolean endsWithName(String whole, String end) {
        int start = whole.length() - end.length();
        return whole.regionMatches(true, start, end, 0, end.length()) && (start == 0 || whole.charAt(start - 1) == '.');
    }
}
