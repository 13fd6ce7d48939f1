package dev.stichtag.history.upgrade;

import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Json;
import io.vertx.sqlclient.Row;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** A table of the form before, and its copy. Both sides give each row the same digest if they say the same. */
sealed interface OldTable permits OldHistory, OldDeltas {
    /** Counts rows and adds up their digests, in whatever order they come. */
    final class Tally {
        private final MessageDigest sha256 = DigestUtils.getSha256Digest();
        long rows;
        long digest;

        void add(@Nullable Object... parts) {
            rows++;
            digest += ByteBuffer.wrap(
                            sha256.digest(Json.write(Arrays.asList(parts)).getBytes(StandardCharsets.UTF_8)))
                    .getLong();
        }
    }

    /** What is selected of an old row {@code o}. */
    String columns();

    /** SQL for the size of an old row's values. */
    String bytes();

    /** Writes old rows in the new form, and counts them as they were. */
    void copy(Batch batch, List<Row> rows, Tally tally);

    /** Counts all that the copy holds, read as the service reads it. */
    void readBack(StoreWriter store, Tally tally);
}
