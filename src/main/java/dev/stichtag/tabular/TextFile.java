package dev.stichtag.tabular;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;

/** A file of text, gzipped or not, whose encoding has been worked out. */
record TextFile(Path file, Charset charset) {
    private static final Charset WINDOWS_1252 = Charset.forName("windows-1252");
    private static final int BUFFER_BYTES = 1 << 16;
    private static final char BYTE_ORDER_MARK = '\uFEFF';

    static TextFile detect(Path file) throws IOException {
        try (InputStream in = bytes(file)) {
            in.mark(2);
            int start = (in.read() << 8) | in.read();
            in.reset();
            if (start == 0xFFFE || start == 0xFEFF) {
                return new TextFile(file, start == 0xFFFE ? StandardCharsets.UTF_16LE : StandardCharsets.UTF_16BE);
            }
            return new TextFile(file, isUtf8(in) ? StandardCharsets.UTF_8 : WINDOWS_1252);
        }
    }

    /** The text from its start, without its byte order mark. Bytes that are not text fail; none is replaced. */
    Reader open() throws IOException {
        Reader text = new BufferedReader(new InputStreamReader(bytes(file), charset.newDecoder()));
        try {
            text.mark(1);
            if (text.read() != BYTE_ORDER_MARK) {
                text.reset();
            }
            return text;
        } catch (IOException e) {
            text.close();
            throw e;
        }
    }

    static TabularException unreadable(IOException cause) {
        if (cause instanceof CharacterCodingException) {
            return new TabularException(
                    "The file is not UTF-8, UTF-16 or Windows-1252 text. Save it as \"CSV UTF-8\".", cause);
        }
        return new TabularException(
                "The file is damaged or cut short (" + cause.getMessage() + "). Save or copy it again.", cause);
    }

    /** Reads to the end, since the first letter outside ASCII may be on the last line. */
    private static boolean isUtf8(InputStream in) throws IOException {
        CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
        ByteBuffer bytes = ByteBuffer.allocate(BUFFER_BYTES);
        CharBuffer text = CharBuffer.allocate(BUFFER_BYTES);
        long line = 1;
        boolean beyondAscii = false;
        boolean more = true;
        while (more) {
            int room = bytes.remaining();
            int count = in.readNBytes(bytes.array(), bytes.position(), room);
            more = count == room;
            CoderResult result =
                    decoder.decode(bytes.position(bytes.position() + count).flip(), text.clear(), !more);
            for (int i = 0; i < text.position(); i++) {
                char character = text.get(i);
                line += character == '\n' ? 1 : 0;
                beyondAscii |= character > 0x7F;
            }
            if (result.isError() && beyondAscii) {
                throw new TabularException("line " + line + " is not UTF-8, though the text before it is. "
                        + "Save the whole file as \"CSV UTF-8\".");
            }
            if (result.isError()) {
                return false;
            }
            bytes.compact();
        }
        return true;
    }

    private static InputStream bytes(Path file) throws IOException {
        InputStream in = new BufferedInputStream(Files.newInputStream(file), BUFFER_BYTES);
        try {
            in.mark(2);
            boolean gzipped = in.read() == 0x1F && in.read() == 0x8B;
            in.reset();
            return gzipped ? new BufferedInputStream(new BoundedGzip(in), BUFFER_BYTES) : in;
        } catch (IOException e) {
            in.close();
            throw e;
        }
    }

    /** Stops a small file from unpacking without end. */
    private static final class BoundedGzip extends GZIPInputStream {
        private long unpackedBytes;

        BoundedGzip(InputStream in) throws IOException {
            super(in, BUFFER_BYTES);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            int count = super.read(buffer, offset, length);
            unpackedBytes += count;
            if (unpackedBytes > Limits.TEXT_BYTES) {
                throw new TabularException("The file unpacks to more than the limit of "
                        + Limits.mebibytes(Limits.TEXT_BYTES) + ". Split it.");
            }
            return count;
        }
    }
}
