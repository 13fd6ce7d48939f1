package dev.stichtag.ingest.imports;

import dev.stichtag.history.ImportedPeriod;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/**
 * Checks each key's periods within one file, whose rows come in any order. They are parted into temporary files by
 * key, so that only one part is in memory. Those hold hashes and times, and no value.
 */
final class Overlaps implements AutoCloseable {
    private static final int MAX_VERSIONS_OF_A_KEY = 100_000;

    private static final int PARTS = 64;
    private static final int PERIOD_BYTES = 6 * Long.BYTES;

    /** Three times what the largest file gives when its keys spread evenly. */
    private static final int MAX_IN_A_PART = 1_000_000;

    private final HistoryFile file;
    private final Path folder;
    private final List<DataOutputStream> parts = new ArrayList<>();
    private long gaps;
    private boolean anyMeet;
    private @Nullable Gap oneUnit;

    private record HashedPeriod(UUID key, long fromMicros, long untilMicros, long values, long line) {}

    private record Gap(HashedPeriod before, HashedPeriod after, ImportOptions.Inclusive unit) {}

    Overlaps(HistoryFile file) throws IOException {
        this.file = file;
        folder = Files.createTempDirectory("stichtag-periods-");
    }

    void add(HistoryFile.Entry entry) throws IOException {
        while (parts.size() < PARTS) {
            parts.add(new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(part(parts.size())))));
        }
        ImportedPeriod period = entry.period();
        byte[] key = hash(period.version().key());
        DataOutputStream out = parts.get(Math.floorMod(key[0], PARTS));
        out.write(key, 0, 2 * Long.BYTES);
        out.writeLong(period.fromMicros());
        out.writeLong(period.untilMicros());
        out.write(hash(Json.write(period.version().values())), 0, Long.BYTES);
        out.writeLong(entry.line());
        if (out.size() > MAX_IN_A_PART * PERIOD_BYTES) {
            throw tooMany(entry.line());
        }
    }

    private static byte[] hash(String text) {
        return Digest.of(text.getBytes(StandardCharsets.UTF_8));
    }

    private Path part(int index) {
        return folder.resolve(Integer.toString(index));
    }

    /**
     * Returns how often a row ends and comes back later.
     *
     * @param endsSettled whether the user has said if a valid-to is inclusive
     */
    long check(boolean endsSettled) throws IOException {
        for (int i = 0; i < parts.size(); i++) {
            parts.get(i).close();
            List<HashedPeriod> periods = new ArrayList<>();
            for (ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(part(i))); in.hasRemaining(); ) {
                periods.add(new HashedPeriod(
                        new UUID(in.getLong(), in.getLong()), in.getLong(), in.getLong(), in.getLong(), in.getLong()));
            }
            periods.sort(Comparator.comparing(HashedPeriod::key)
                    .thenComparingLong(HashedPeriod::fromMicros)
                    .thenComparingLong(HashedPeriod::untilMicros));
            check(periods);
        }
        if (oneUnit != null && !anyMeet && !endsSettled) {
            String unit = Words.of(oneUnit.unit);
            throw HistoryFile.refusal(
                    "versions that end where the next starts",
                    "a gap of one " + unit + " between " + places(oneUnit.before, oneUnit.after),
                    "If a version still held in the " + unit + " of its valid-to, pass --inclusive " + unit
                            + ". If the row was gone in between, pass --inclusive no.");
        }
        return gaps;
    }

    private void check(List<HashedPeriod> sorted) {
        HashedPeriod held = null;
        int versions = 0;
        for (HashedPeriod period : sorted) {
            if (held == null || !held.key.equals(period.key)) {
                versions = 1;
            } else if (++versions > MAX_VERSIONS_OF_A_KEY) {
                throw tooMany(period.line);
            } else if (held.fromMicros != held.untilMicros
                    && period.fromMicros == period.untilMicros
                    && period.fromMicros < held.untilMicros) {
                // It never held, so it overlaps nothing.
                continue;
            } else {
                compare(held, period);
            }
            held = period;
        }
    }

    private void compare(HashedPeriod before, HashedPeriod after) {
        boolean sameStart = before.fromMicros == after.fromMicros && before.untilMicros != before.fromMicros;
        if (sameStart && before.untilMicros == after.untilMicros && before.values == after.values) {
            return;
        }
        if (sameStart || (file.hasEnds() && after.fromMicros < before.untilMicros)) {
            throw HistoryFile.refusal(
                    "one version of a key at a time",
                    "that " + places(before, after) + " have the same key and overlap",
                    "End the earlier one where the later one starts, or remove one.");
        }
        if (after.fromMicros == before.untilMicros) {
            anyMeet = true;
        } else if (before.untilMicros != ImportedPeriod.OPEN) {
            gaps++;
            for (ImportOptions.Inclusive unit : ImportOptions.Inclusive.values()) {
                if (unit.lasts(after.fromMicros - before.untilMicros)
                        && (oneUnit == null || before.line < oneUnit.before.line)) {
                    oneUnit = new Gap(before, after, unit);
                }
            }
        }
    }

    private String places(HashedPeriod one, HashedPeriod other) {
        return file.place(one.line) + " and " + file.place(other.line);
    }

    private RuntimeException tooMany(long line) {
        return HistoryFile.refusal(
                "up to " + MAX_VERSIONS_OF_A_KEY + " versions of one key",
                "more, by " + file.place(line),
                "Keep only those that your labels need.");
    }

    @Override
    public void close() throws IOException {
        parts.forEach(IOUtils::closeQuietly);
        PathUtils.deleteDirectory(folder);
    }
}
