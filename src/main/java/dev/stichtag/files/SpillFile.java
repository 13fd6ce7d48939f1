package dev.stichtag.files;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;

/** Many streams of records in one temporary file. Each is written, and then read once from its start. */
public final class SpillFile implements AutoCloseable {
    private static final int BLOCK_BYTES = 8192;

    private final FileChannel file;
    private final AtomicLong size = new AtomicLong();

    private record Block(long offset, int length) {}

    public SpillFile() {
        file = Uncheck.get(() -> FileChannel.open(
                Files.createTempFile("stichtag-spill-", ""),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE));
    }

    /** For one thread at a time. */
    public final class Records {
        private final Deque<Block> blocks = new ArrayDeque<>();
        private ByteBuffer buffer = ByteBuffer.allocate(0);

        public Records put(long number) {
            room(Long.BYTES).putLong(number);
            return this;
        }

        public Records put(@Nullable String text) {
            byte[] bytes = text == null ? new byte[0] : text.getBytes(StandardCharsets.UTF_8);
            room(Integer.BYTES + bytes.length)
                    .putInt(text == null ? -1 : bytes.length)
                    .put(bytes);
            return this;
        }

        public Records put(Map<String, String> texts) {
            put(texts.size());
            texts.forEach((name, text) -> put(name).put(text));
            return this;
        }

        /** Ends the writing. */
        public void seal() {
            flush();
            buffer = ByteBuffer.allocate(0);
        }

        public boolean hasMore() {
            return buffer.hasRemaining() || !blocks.isEmpty();
        }

        public long number() {
            return filled().getLong();
        }

        public @Nullable String text() {
            int length = filled().getInt();
            buffer.position(buffer.position() + Math.max(0, length));
            return length < 0
                    ? null
                    : new String(buffer.array(), buffer.position() - length, length, StandardCharsets.UTF_8);
        }

        public Map<String, String> texts() {
            long count = number();
            Map<String, String> texts = count == 0 ? Map.of() : new HashMap<>(2);
            for (; count > 0; count--) {
                texts.put(requireNonNull(text()), requireNonNull(text()));
            }
            return texts;
        }

        private ByteBuffer room(int bytes) {
            if (buffer.remaining() < bytes) {
                flush();
                buffer = ByteBuffer.allocate(Math.max(BLOCK_BYTES, bytes));
            }
            return buffer;
        }

        private void flush() {
            Block block =
                    new Block(size.getAndAdd(buffer.position()), buffer.flip().remaining());
            try {
                while (buffer.hasRemaining()) {
                    file.write(buffer, block.offset + buffer.position());
                }
            } catch (IOException e) {
                throw new IllegalStateException(
                        "The temporary folder does not take what does not fit in memory: " + e, e);
            }
            if (block.length > 0) {
                blocks.add(block);
            }
        }

        private ByteBuffer filled() {
            if (!buffer.hasRemaining()) {
                Block block = blocks.remove();
                buffer = ByteBuffer.allocate(block.length);
                try {
                    synchronized (file) {
                        IOUtils.readFully(file.position(block.offset), buffer);
                    }
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
                buffer.flip();
            }
            return buffer;
        }
    }

    @Override
    public void close() {
        Uncheck.run(file::close);
    }
}
