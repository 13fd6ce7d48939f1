package dev.stichtag.feature;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.StoredTable;
import dev.stichtag.value.Micros;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What an answer is read from: a definition, a batch and an instant. Everything read under it is reproducible. */
public record ReadSnapshot(Definition definition, Receipt receipt, Map<Integer, Coverage> coverages) {
    /** As the time up to which commits are visible: all of them, even one from a clock that runs ahead. */
    public static final long EVERYTHING = Long.MAX_VALUE;

    public ReadSnapshot {
        if (receipt.time() == Receipt.Time.LATEST) {
            coverages = new HashMap<>(coverages);
            coverages.replaceAll((table, coverage) -> coverage.latestAt(receipt.asOfMicros()));
        }
    }

    /** The number of the last batch that counts. */
    public long known() {
        return receipt.number();
    }

    public long visibleMicros() {
        return receipt.time() == Receipt.Time.LATEST ? EVERYTHING : receipt.asOfMicros();
    }

    /** The instant asked about, from which windows are measured unless there is a business date. */
    public long edgeMicros() {
        return receipt.asOfMicros();
    }

    public Coverage coverage(StoredTable table) {
        return requireNonNull(coverages.get(table.id()));
    }

    /** The earliest watermark of the tables asked about. */
    static @Nullable Long watermarkMicros(Collection<Coverage> coverages) {
        return coverages.stream().map(Coverage::watermarkMicros).anyMatch(Objects::isNull)
                ? null
                : coverages.stream()
                        .map(Coverage::watermarkMicros)
                        .min(Comparator.naturalOrder())
                        .orElse(null);
    }

    /** For an answer. */
    public AnswerTime time() {
        return new AnswerTime(
                Micros.instant(edgeMicros()),
                Micros.instantOrNull(receipt.effectiveMicros()),
                Micros.instantOrNull(watermarkMicros(coverages.values())),
                receipt.toString());
    }
}
