package dev.stichtag.history.index;

import static java.util.Objects.requireNonNull;

import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.value.ByteReader;
import dev.stichtag.value.ByteWriter;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of deltas. A <em>run</em> is one batch's deltas of one entity. A sealed row is a deflated series of
 * runs, each after its batch's number and its length.
 */
public final class DeltaCodec {
    private static final List<Delta.State> STATES = List.of(Delta.State.values());
    /** The store holds their order. */
    private static final List<@Nullable Op> OPS = Arrays.asList(null, Op.CREATE, Op.UPDATE, Op.DELETE);

    private DeltaCodec() {}

    /** Takes deltas with the numbers of their batches. */
    public interface Sink {
        void accept(Delta delta, long number);
    }

    public static void write(ByteWriter out, Delta delta) {
        out.count((delta.takenBack() ? 1 : 0)
                        | delta.was().ordinal() << 1
                        | delta.becomes().ordinal() << 3
                        | codeOf(delta.op()) << 5)
                .text(delta.key())
                .number(delta.seq())
                .number(delta.eventMicros())
                .number(delta.eventMicros() - delta.atMicros());
        writePosition(out, delta.position());
        Delta.Before before = delta.before();
        if (before != null) {
            out.number(before.seq())
                    .number(delta.eventMicros() - before.eventMicros())
                    .block(before.row().bytes());
        }
        if (delta.after() != null) {
            out.block(delta.after().bytes());
        }
    }

    /** Its length, and then each four bytes as a number, since most of them are small. */
    private static void writePosition(ByteWriter out, @Nullable LogPosition position) {
        IntBuffer parts = ByteBuffer.wrap(position == null ? new byte[0] : position.bytes())
                .asIntBuffer();
        out.count(parts.remaining());
        while (parts.hasRemaining()) {
            out.count(Integer.toUnsignedLong(parts.get()));
        }
    }

    private static @Nullable LogPosition readPosition(ByteReader in) {
        ByteBuffer parts = ByteBuffer.allocate(Integer.BYTES * (int) in.count());
        while (parts.hasRemaining()) {
            parts.putInt((int) in.count());
        }
        return parts.capacity() == 0 ? null : LogPosition.ofBytes(parts.array());
    }

    private static int codeOf(@Nullable Op op) {
        return Objects.checkIndex(OPS.indexOf(op), OPS.size());
    }

    private static Delta read(ByteReader in) {
        int flags = (int) in.count();
        Delta.State was = STATES.get(flags >> 1 & 3);
        Delta.State becomes = STATES.get(flags >> 3 & 3);
        String key = requireNonNull(in.text());
        int seq = (int) in.number();
        long event = in.number();
        long at = event - in.number();
        LogPosition position = readPosition(in);
        return new Delta(
                (flags & 1) != 0,
                key,
                seq,
                at,
                event,
                OPS.get(flags >> 5),
                position,
                was,
                becomes,
                was == Delta.State.ABSENT
                        ? null
                        : new Delta.Before(
                                (int) in.number(), event - in.number(), new PackedRow(requireNonNull(in.block()))),
                becomes == Delta.State.ALIVE ? PackedRow.of(in.block()) : null);
    }

    static void readRun(byte[] run, long number, Sink sink) {
        for (ByteReader in = new ByteReader(run); in.hasMore(); ) {
            sink.accept(read(in), number);
        }
    }

    static void appendRun(ByteWriter series, long number, byte[] run) {
        series.count(number).count(run.length).raw(run, run.length);
    }

    /** The deltas of the batches with numbers in (after, through]. */
    static void readSeries(byte[] series, long after, long through, Sink sink) {
        for (ByteReader in = new ByteReader(series); in.hasMore(); ) {
            long number = in.count();
            int length = (int) in.count();
            if (number <= after || number > through) {
                in.skip(length);
                continue;
            }
            for (int end = in.position() + length; in.position() < end; ) {
                sink.accept(read(in), number);
            }
        }
    }

    /** The series' length comes first. */
    static byte[] deflate(byte[] series, Deflater deflater) {
        deflater.reset();
        deflater.setInput(series);
        deflater.finish();
        ByteWriter out = new ByteWriter().count(series.length);
        for (byte[] part = new byte[Math.min(series.length + 32, 1 << 16)]; !deflater.finished(); ) {
            out.raw(part, deflater.deflate(part));
        }
        return out.take();
    }

    static byte[] inflate(byte[] sealed) {
        ByteReader in = new ByteReader(sealed);
        byte[] series = new byte[(int) in.count()];
        Inflater inflater = new Inflater();
        try {
            inflater.setInput(sealed, in.position(), sealed.length - in.position());
            if (inflater.inflate(series) < series.length) {
                throw new DataFormatException("It ends early");
            }
            return series;
        } catch (DataFormatException e) {
            throw new IllegalStateException("A row of an entity index is damaged", e);
        } finally {
            inflater.end();
        }
    }
}
