package dev.stichtag.server.api;

import dev.stichtag.files.ReadOptions;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.output.ProxyOutputStream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** A CSV or Parquet file in a request. It is spooled, since Parquet is read from its end and a CSV more than once. */
final class Upload implements AutoCloseable {
    static final long MAX_BYTES = 2L << 30;

    private final Semaphore running;
    private final MessageDigest digest = DigestUtils.getSha256Digest();
    private @Nullable Path file;

    /** Holds one of the route's permits until it is closed. */
    Upload(Semaphore running, String limit, String beyond) {
        if (!running.tryAcquire()) {
            throw UserError.unavailable("busy", limit, beyond, "Try again when one has ended.");
        }
        this.running = running;
    }

    static ReadOptions readOptions(QueryParameters parameters) {
        String zone = parameters.text("zone");
        return new ReadOptions(
                zone == null ? null : zone(zone),
                parameters.choice("date_order", ReadOptions.DateOrder.class),
                parameters.choice("decimal_mark", ReadOptions.DecimalMark.class),
                encoding(Objects.requireNonNullElse(parameters.text("encoding"), "UTF-8")));
    }

    private static Charset encoding(String name) {
        try {
            return Charset.forName(name.strip());
        } catch (IllegalArgumentException e) {
            throw UserError.invalidParameter(
                    "an encoding", UserError.quote(name), "Write it like windows-1252, ISO-8859-2 or UTF-16LE.");
        }
    }

    private static ZoneId zone(String text) {
        try {
            return ZoneId.of(ZoneId.getAvailableZoneIds().stream()
                    .filter(text::equalsIgnoreCase)
                    .findFirst()
                    .orElse(text.replace(' ', '+')));
        } catch (DateTimeException e) {
            throw UserError.invalidParameter(
                    "a time zone", UserError.quote(text), "Use UTC or a region, such as Europe/Berlin.");
        }
    }

    Path spool(HttpServerRequest request, @Nullable InputStream body) throws IOException {
        if (Words.lower(String.valueOf(request.getHeader("Content-Type"))).startsWith("multipart/")) {
            throw UserError.invalid(
                    "invalid_body", "the file itself as the body", "a form", "With curl, use --data-binary @file.csv.");
        }
        Path spooled = Files.createTempFile("stichtag-upload-", "");
        file = spooled;
        try (OutputStream out = new DigestOutputStream(disk(spooled), digest)) {
            if (body != null && IOUtils.copyLarge(body, out, 0, MAX_BYTES + 1) > MAX_BYTES) {
                throw JsonBody.tooLarge("a file of up to " + (MAX_BYTES >> 30) + " GB");
            }
        }
        return spooled;
    }

    /** A full disk is a fault of the service, and must not be taken for a body that was cut short. */
    private static OutputStream disk(Path file) throws IOException {
        return new ProxyOutputStream(Files.newOutputStream(file)) {
            @Override
            protected void handleIOException(IOException failure) {
                throw new IllegalStateException("The temporary folder does not take an upload: " + failure, failure);
            }
        };
    }

    /** As {@code sha256sum} prints it. For one call. */
    String sha256() {
        return HexFormat.of().formatHex(digest.digest());
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                Files.deleteIfExists(file);
            }
        } catch (IOException e) {
            Logger.getLogger(Upload.class).warn("An uploaded file could not be removed", e);
        } finally {
            running.release();
        }
    }
}
