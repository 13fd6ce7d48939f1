package dev.stichtag.value;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;
import org.jspecify.annotations.Nullable;

/** Replaces a value by its HMAC-SHA-256, spelled as a value of the same type, so that it can be a key or an entity. */
public final class HashKey {
    public static final int MIN_CHARS = 32;

    private static final String PREFIX = "hmac:";
    private static final int KEPT_BYTES = 16;
    private static final int LONG_DIGITS = 19;
    private static final Pattern HASHED_TEXT = Pattern.compile(PREFIX + "[0-9a-f]{" + 2 * KEPT_BYTES + "}");

    private final byte[] key;

    /** How a hash is spelled. Two columns have the same hash for a value if they have the same form. */
    public enum Form {
        TEXT,
        NUMBER,
        UUID,
        BYTES;

        /** Null for a type with too few values, in which hashes would collide. */
        public static @Nullable Form of(ColumnType type) {
            return switch (type.kind()) {
                case TEXT -> TEXT;
                case UUID -> UUID;
                case BYTES -> BYTES;
                case INTEGER -> type.size() >= Long.SIZE ? NUMBER : null;
                case DECIMAL ->
                    type.size() == ColumnType.ANY || (type.size() >= LONG_DIGITS && type.scale() == 0) ? NUMBER : null;
                default -> null;
            };
        }
    }

    public HashKey(String secret) {
        key = secret.getBytes(StandardCharsets.UTF_8);
    }

    /** A hash may be longer than the text that its column declares. */
    public static boolean isHash(String text) {
        return HASHED_TEXT.matcher(text).matches();
    }

    /** @param canonical a value of a type that has a {@link Form} */
    public String hash(ColumnType type, String canonical) {
        byte[] mac = Arrays.copyOf(mac(Values.keyPart(type, canonical)), KEPT_BYTES);
        ByteBuffer numbers = ByteBuffer.wrap(mac);
        return switch (requireNonNull(Form.of(type))) {
            case TEXT -> PREFIX + HexFormat.of().formatHex(mac);
            case NUMBER -> Long.toString(numbers.getLong() & Long.MAX_VALUE);
            case UUID -> new UUID(numbers.getLong(), numbers.getLong()).toString();
            case BYTES -> Base64.getEncoder().encodeToString(mac);
        };
    }

    /** Tells one key from another. It is the hash of a text that no column can hold. */
    public String fingerprint() {
        return HexFormat.of().formatHex(mac("\0fingerprint"), 0, KEPT_BYTES);
    }

    private byte[] mac(String text) {
        return new HmacUtils(HmacAlgorithms.HMAC_SHA_256, key).hmac(text);
    }
}
