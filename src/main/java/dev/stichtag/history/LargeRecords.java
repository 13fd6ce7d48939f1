package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.PageSize;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An <em>outline</em> is a record or a step that was read without the values of large records. Pages are chosen among
 * outlines, and then only as many values are read as a page holds.
 */
final class LargeRecords {
    private static final int LARGE_BYTES = 8192;

    /** In place of {@link StoredRecord#COLUMNS}. The length is known without unpacking. */
    static final String COLUMNS = StoredRecord.COLUMNS.replaceAll(
            "h\\.(row|before)_values", "CASE WHEN octet_length($0) <= " + LARGE_BYTES + " THEN $0 END");

    private final StoredTable table;
    private final HistoryRecords records;
    private final VersionOrder ranking;
    private final Map<String, List<Version>> outlined = new HashMap<>();
    private final Function<List<Version>, List<Step>> walk;

    /** @param walk gives the steps of a key's records */
    LargeRecords(
            StoredTable table, HistoryRecords records, VersionOrder ranking, Function<List<Version>, List<Step>> walk) {
        this.table = table;
        this.records = records;
        this.ranking = ranking;
        this.walk = walk;
    }

    /** Takes the records from which a key's outlines are made. */
    void note(String key, List<Version> versions) {
        if (versions.stream().anyMatch(LargeRecords::isLarge)) {
            outlined.put(key, versions);
        }
    }

    /** The first of these steps that fit on a page, with their values. */
    List<Step> page(List<Step> outlines, boolean withRowsBefore, long known) {
        Function<Step, List<Version>> shown = step -> withRowsBefore && step.before() != null
                ? List.of(step.version(), step.before().version())
                : List.of(step.version());
        Map<String, Key> keys = new HashMap<>();
        outlines.stream()
                .map(LargeRecords::keyOf)
                .filter(outlined::containsKey)
                .forEach(key -> keys.computeIfAbsent(key, same -> new Key(requireNonNull(outlined.get(key)), known)));
        PageSize size = new PageSize();
        List<Step> page = new ArrayList<>();
        while (page.size() < outlines.size() && !size.isFull()) {
            Step step = outlines.get(page.size());
            page.add(step);
            size.add(bytes(step.after()) + (withRowsBefore ? bytes(step.aliveBefore()) : 0));
            Key key = keys.get(keyOf(step));
            if (key != null) {
                shown.apply(step).forEach(version -> size.add(key.readValuesOf(version)));
            }
        }
        page.replaceAll(step -> {
            Key key = keys.get(keyOf(step));
            return key == null ? step : key.complete(step);
        });
        return page;
    }

    /** A truncate belongs to no key, and has a step only for a row that it deletes. */
    private static String keyOf(Step step) {
        return (step.version().change().op() == Op.TRUNCATE
                        ? requireNonNull(step.before()).version()
                        : step.version())
                .change()
                .key();
    }

    /** Any other record of a row has at least its key. */
    private static boolean isLarge(Version outline) {
        return outline.change().values().isEmpty() && outline.change().op() != Op.TRUNCATE;
    }

    private IntStream columns() {
        return IntStream.range(0, table.contract().columns().size());
    }

    private long bytes(@Nullable RowImage image) {
        return image == null
                ? 0
                : columns()
                        .mapToLong(i -> table.contract().columns().get(i).name().length() + length(image.value(i)))
                        .sum();
    }

    private static long length(@Nullable String value) {
        return value == null ? 0 : value.length();
    }

    /** The records of a key of which some are large. */
    private final class Key {
        private final List<Version> outlines;
        private final List<Version> ranked;
        private final Map<Integer, Version> whole = new HashMap<>();
        private final Map<Integer, Step> steps = new HashMap<>();

        Key(List<Version> versions, long known) {
            outlines = versions.stream().filter(each -> each.number() <= known).toList();
            ranked = ranking.rank(outlines);
        }

        /** Reads a version's record and those that hold its unchanged values, and returns the bytes of the large ones. */
        long readValuesOf(Version version) {
            BitSet open = new BitSet();
            columns().forEach(open::set);
            long bytes = 0;
            int index = ranked.stream().map(Version::stepSeq).toList().indexOf(version.stepSeq());
            for (;
                    index >= 0
                            && !open.isEmpty()
                            && !ranked.get(index).change().op().removes();
                    index--) {
                Version earlier = ranked.get(index);
                RowImage image = RowImage.of(table.contract(), earlier.change());
                int[] held = open.stream().filter(i -> !image.isUnchanged(i)).toArray();
                IntStream.of(held).forEach(open::clear);
                if (held.length > 0 && isLarge(earlier)) {
                    Change change = whole.computeIfAbsent(earlier.seq(), seq -> read(earlier))
                            .change();
                    bytes += change.values().values().stream()
                            .mapToLong(LargeRecords::length)
                            .sum();
                }
            }
            return bytes;
        }

        private Version read(Version outline) {
            return records.sql
                    .await(records.between(outline.change().key(), outline.seq() - 1, outline.seq()))
                    .get(0);
        }

        /** Once all values of the page are read. */
        Step complete(Step outline) {
            if (steps.isEmpty()) {
                walk.apply(outlines.stream()
                                .map(each -> whole.getOrDefault(each.seq(), each))
                                .toList())
                        .forEach(step -> steps.put(step.version().stepSeq(), step));
            }
            return requireNonNull(steps.get(outline.version().stepSeq()));
        }
    }
}
