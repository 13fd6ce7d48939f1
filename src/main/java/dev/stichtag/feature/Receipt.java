package dev.stichtag.feature;

import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * All that is needed to give an answer again. Nothing of it is stored.
 *
 * @param storedMicros of the batch, which tells it from another that got its number after a restore
 * @param effectiveMicros the business date. Without one, a receipt is shorter
 * @param asOfMicros means nothing for {@link Time#OF_EACH_LABEL}
 */
public record Receipt(
        long storeId,
        long number,
        long storedMicros,
        int definitionId,
        Time time,
        long asOfMicros,
        @Nullable Long effectiveMicros) {
    private static final String VERSION = "r1.";
    private static final int BYTES = 4 * Long.BYTES + Integer.BYTES + 1 + Integer.BYTES;

    /** In the order of their codes. */
    public enum Time {
        INSTANT,
        /** Everything stored is visible, and the instant gives the edges of windows. */
        LATEST,
        OF_EACH_LABEL
    }

    public static Receipt parse(String text) {
        String stripped = text.strip();
        try {
            ByteBuffer bytes = ByteBuffer.wrap(Base64.getUrlDecoder()
                    .decode(stripped.startsWith(VERSION) ? stripped.substring(VERSION.length()) : ""));
            if ((bytes.limit() == BYTES || bytes.limit() == BYTES + Long.BYTES)
                    && bytes.getInt(bytes.limit() - Integer.BYTES) == checksum(bytes.array())) {
                Receipt receipt = new Receipt(
                        bytes.getLong(),
                        bytes.getLong(),
                        bytes.getLong(),
                        bytes.getInt(),
                        Time.values()[bytes.get()],
                        bytes.getLong(),
                        bytes.limit() == BYTES ? null : bytes.getLong());
                if (LongStream.of(receipt.asOfMicros, Objects.requireNonNullElse(receipt.effectiveMicros, 0L))
                        .allMatch(micros -> micros >= Micros.START_OF_TIME && micros <= Micros.END_OF_TIME)) {
                    return receipt;
                }
            }
        } catch (IllegalArgumentException | ArrayIndexOutOfBoundsException e) {
            // It is refused below, like any other damage.
        }
        throw UserError.invalid(
                "invalid_receipt",
                "a receipt as an answer gave it, starting with " + VERSION,
                UserError.quote(text),
                "Copy it whole.");
    }

    public static UserError fromLostFuture() {
        return UserError.conflict(
                "receipt_from_lost_future",
                "a receipt for a batch that this store has",
                "one for a batch that it does not have",
                "The store was restored from a backup older than the receipt. Ask a copy restored from a later one.");
    }

    static UserError fromAnotherStore() {
        return UserError.conflict(
                "receipt_from_another_store",
                "a receipt of this store",
                "one that another store issued",
                "Send it to the service that gave it.");
    }

    @Override
    public String toString() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES + (effectiveMicros == null ? 0 : Long.BYTES))
                .putLong(storeId)
                .putLong(number)
                .putLong(storedMicros)
                .putInt(definitionId)
                .put((byte) time.ordinal())
                .putLong(asOfMicros);
        if (effectiveMicros != null) {
            bytes.putLong(effectiveMicros);
        }
        return VERSION
                + Base64.getUrlEncoder()
                        .withoutPadding()
                        .encodeToString(bytes.putInt(checksum(bytes.array())).array());
    }

    private static int checksum(byte[] bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes, 0, bytes.length - Integer.BYTES);
        return (int) crc.getValue();
    }
}
