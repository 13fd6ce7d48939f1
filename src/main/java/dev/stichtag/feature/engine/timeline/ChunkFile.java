package dev.stichtag.feature.engine.timeline;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Holds the older chunks of one busy entity, so that memory need not. It has no name, and goes with the last reference. */
final class ChunkFile {
    private final RandomAccessFile file;
    private long length;

    record Place(ChunkFile file, long offset, int length, List<String> columns) {
        Chunk read() {
            return Chunk.fromBytes(file.read(offset, length), columns);
        }
    }

    ChunkFile() {
        try {
            Path path = Files.createTempFile("stichtag-timeline-", "");
            file = new RandomAccessFile(path.toFile(), "rw");
            Files.delete(path);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    synchronized Place write(Chunk chunk) {
        byte[] bytes = chunk.toBytes();
        try {
            file.seek(length);
            file.write(bytes);
        } catch (IOException e) {
            throw failure(e);
        }
        length += bytes.length;
        return new Place(this, length - bytes.length, bytes.length, chunk.columns);
    }

    private synchronized byte[] read(long offset, int count) {
        byte[] bytes = new byte[count];
        try {
            file.seek(offset);
            file.readFully(bytes);
        } catch (IOException e) {
            throw failure(e);
        }
        return bytes;
    }

    /** Without the cause, which would be taken for an outage of the store. */
    private static IllegalStateException failure(IOException cause) {
        return new IllegalStateException("The temporary folder does not hold a busy entity's timeline: " + cause);
    }
}
