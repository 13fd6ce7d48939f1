package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import io.vertx.core.buffer.Buffer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A place in a key's history: an event time, and then a position. The twin of the store's {@code time_order}. */
final class TimeOrder implements Comparable<TimeOrder> {
    static final TimeOrder START = new TimeOrder(new byte[0]);
    static final TimeOrder END = before(Long.MAX_VALUE);

    private final byte[] bytes;

    private TimeOrder(byte[] bytes) {
        this.bytes = bytes;
    }

    static TimeOrder of(Change change) {
        byte[] position =
                change.position() == null ? new byte[0] : change.position().bytes();
        return new TimeOrder(ByteBuffer.allocate(Long.BYTES + position.length)
                .putLong(change.eventMicros() ^ Long.MIN_VALUE)
                .put(position)
                .array());
    }

    static TimeOrder of(Buffer stored) {
        return new TimeOrder(stored.getBytes());
    }

    /** No change of this instant is lower. */
    static TimeOrder before(long eventMicros) {
        return new TimeOrder(ByteBuffer.allocate(Long.BYTES)
                .putLong(eventMicros ^ Long.MIN_VALUE)
                .array());
    }

    static TimeOrder after(long eventMicros) {
        return eventMicros == Long.MAX_VALUE ? END : before(eventMicros + 1);
    }

    /** Not of {@link #START}. */
    long eventMicros() {
        return ByteBuffer.wrap(bytes).getLong() ^ Long.MIN_VALUE;
    }

    Buffer stored() {
        return Buffer.buffer(bytes);
    }

    @Override
    public int compareTo(TimeOrder other) {
        return Arrays.compareUnsigned(bytes, other.bytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TimeOrder order && Arrays.equals(bytes, order.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }
}
