package dev.stichtag.feature;

import dev.stichtag.history.Horizon;
import dev.stichtag.history.ImportBounds;
import dev.stichtag.history.watermark.OffsetGaps;
import dev.stichtag.value.Micros;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How much of one table the store held at a batch.
 *
 * @param startMicros the start of its history
 * @param doubtedMicros from when a quarantined record may concern any of its rows
 * @param loss what its history misses because it is or was polled
 * @param datedByStart whether changes carry the start of their transaction for its commit
 * @param freshThroughMicros the last instant at which its source is not stale; null without a limit
 * @param stale whether the latest was asked for after that instant
 */
public record Coverage(
        String table,
        @Nullable Long watermarkMicros,
        @Nullable Long startMicros,
        @Nullable Long doubtedMicros,
        @Nullable String loss,
        List<OffsetGaps.Span> gaps,
        ImportBounds imported,
        boolean datedByStart,
        @Nullable Long freshThroughMicros,
        boolean stale,
        Horizon horizon) {

    /** Of a table of which nothing is stored yet. */
    public static Coverage empty(String table, @Nullable String loss) {
        return new Coverage(
                table, null, null, null, loss, List.of(), ImportBounds.NONE, false, null, false, Horizon.NONE);
    }

    boolean isStaleAt(long micros) {
        return freshThroughMicros != null && micros > freshThroughMicros;
    }

    /** For a read of the latest at this time. An instant beyond the watermark has a caveat of its own. */
    Coverage latestAt(long micros) {
        return new Coverage(
                table,
                watermarkMicros,
                startMicros,
                doubtedMicros,
                loss,
                gaps,
                imported,
                datedByStart,
                freshThroughMicros,
                isStaleAt(micros),
                horizon);
    }

    String staleness() {
        return "The source of " + table + " is stale: "
                + (watermarkMicros == null
                        ? "it has no watermark"
                        : "changes after " + Micros.text(watermarkMicros) + " may be missing");
    }

    /**
     * The caveats that hold for every answer on the table.
     *
     * @param visibleMicros {@link ReadSnapshot#EVERYTHING} for the latest, which is ahead of the watermark by its nature
     * @param reachMicros the earliest commit time on which the answer depends
     */
    public List<Caveat> caveats(long visibleMicros, long reachMicros) {
        return caveats(visibleMicros, reachMicros, reachMicros);
    }

    /** @param memoryMicros from when the answer also counts versions that are no longer rows */
    public List<Caveat> caveats(long visibleMicros, long reachMicros, long memoryMicros) {
        List<Caveat> caveats = new ArrayList<>();
        if (visibleMicros != ReadSnapshot.EVERYTHING && (watermarkMicros == null || visibleMicros > watermarkMicros)) {
            caveats.add(new Caveat(
                    Caveat.Code.AHEAD_OF_WATERMARK,
                    watermarkMicros == null
                            ? table + " has no watermark yet, so earlier changes may still arrive"
                            : "Changes of " + table + " after " + Micros.text(watermarkMicros) + " may still arrive"));
        }
        if (startMicros == null || reachMicros < startMicros) {
            caveats.add(new Caveat(
                    Caveat.Code.BEFORE_HISTORY,
                    startMicros == null
                            ? "Nothing of " + table + " is stored yet"
                            : "The history of " + table + " starts at " + Micros.text(startMicros)));
        }
        if (doubtedMicros != null && doubtedMicros <= visibleMicros) {
            caveats.add(new Caveat(
                    Caveat.Code.QUARANTINED_CHANGES,
                    "The quarantine holds records of " + table + " that break its contract or name no row"));
        }
        if (stale) {
            caveats.add(new Caveat(Caveat.Code.STALE_SOURCE, staleness()));
        }
        if (loss != null) {
            caveats.add(Caveat.lossy(table, loss));
        }
        if (datedByStart && visibleMicros != ReadSnapshot.EVERYTHING) {
            caveats.add(new Caveat(
                    Caveat.Code.LOSSY_SOURCE,
                    "Changes of " + table
                            + " are dated by their transaction's start, so some may show before they were committed"));
        }
        if (!gaps.isEmpty()) {
            gaps.stream()
                    .filter(gap -> gap.touches(memoryMicros, visibleMicros))
                    .map(OffsetGaps.Span::inKafka)
                    .distinct()
                    .forEach(inKafka -> caveats.add(new Caveat(
                            Caveat.Code.LOSSY_SOURCE,
                            inKafka
                                    ? "Kafka dropped records before they were read, and they may concern " + table
                                    : "The source's log was not read for a time, so changes of " + table
                                            + " may be missing")));
        }
        caveats.addAll(reconstructed(visibleMicros, memoryMicros));
        return caveats;
    }

    /**
     * The caveat, if retention has dropped what an answer would count.
     *
     * @param versionsMicros from when it counts versions that have ended
     * @param rowsMicros from when it counts rows by their own time
     */
    public List<Caveat> expired(long versionsMicros, long rowsMicros) {
        return versionsMicros < horizon.versionsMicros() || rowsMicros < horizon.rowsMicros()
                ? List.of(new Caveat(
                        Caveat.Code.BEFORE_HISTORY,
                        "The history of " + table + " is retained from " + Micros.text(horizon.versionsMicros())
                                + " on"))
                : List.of();
    }

    /** The caveat, if imported versions may have held at an instant from the reach on. */
    public List<Caveat> reconstructed(long visibleMicros, long reachMicros) {
        return imported.touches(reachMicros, visibleMicros) ? List.of(Caveat.reconstructed(table)) : List.of();
    }
}
