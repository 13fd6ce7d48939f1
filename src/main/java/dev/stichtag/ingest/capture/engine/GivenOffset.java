package dev.stichtag.ingest.capture.engine;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;
import org.jspecify.annotations.Nullable;

/** Tells Debezium the position that the service has sent. A run has one connector, so every key means it. */
public final class GivenOffset extends MemoryOffsetBackingStore {
    /** Debezium makes this class by its name, and can hand it nothing. */
    static volatile @Nullable String position;

    @Override
    public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
        String given = position;
        return CompletableFuture.completedFuture(
                given == null
                        ? Map.of()
                        : keys.stream()
                                .collect(Collectors.toMap(
                                        key -> key, key -> ByteBuffer.wrap(given.getBytes(StandardCharsets.UTF_8)))));
    }

    @Override
    public Set<Map<String, Object>> connectorPartitions(String connector) {
        return Set.of();
    }
}
