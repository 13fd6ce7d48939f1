package dev.stichtag.history;

import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.source.debezium.Op;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns a key's versions into its steps, as known at a batch. This is the one place that says what history means. The
 * result depends on the set of versions alone.
 */
final class Timelines {
    private final Contract contract;
    private final VersionOrder ranking;
    private final Function<Change, List<Version>> ancestors;
    private final Map<Inheritance, Optional<RowImage>> inherited = new HashMap<>();

    private record Inheritance(LogPosition position, long eventMicros, long known) {}

    /** @param ancestors all versions of the key that was deleted at the position of a create; none if there is none */
    Timelines(Contract contract, VersionOrder ranking, Function<Change, List<Version>> ancestors) {
        this.contract = contract;
        this.ranking = ranking;
        this.ancestors = ancestors;
    }

    record Timeline(List<Step> steps, List<Contradiction> contradictions) {}

    List<Step> steps(List<Version> versions, long known) {
        return timeline(versions, known).steps;
    }

    Timeline timeline(List<Version> versions, long known) {
        return walk(rank(versions, known), known);
    }

    private List<Version> rank(List<Version> versions, long known) {
        List<Version> stored = new ArrayList<>(versions.size());
        for (Version version : versions) {
            if (version.number() <= known) {
                stored.add(version);
            }
        }
        return stored.isEmpty() ? stored : ranking.knownBy(known).rank(stored);
    }

    private Timeline walk(List<Version> all, long known) {
        int imported = 0;
        while (imported < all.size() && all.get(imported).change().isImported()) {
            imported++;
        }
        List<Version> ranked = all.subList(imported, all.size());
        long[] at = new long[ranked.size()];
        for (int i = at.length - 1; i >= 0; i--) {
            at[i] = Math.min(ranked.get(i).change().eventMicros(), i + 1 < at.length ? at[i + 1] : Long.MAX_VALUE);
        }
        List<Step> steps = new ArrayList<>(at.length);
        Step.Held held = imported == 0
                ? null
                : walkImported(all.subList(0, imported), ranked, at.length == 0 ? Long.MAX_VALUE : at[0], known, steps);
        RowsOfKey rowsOfKey = new RowsOfKey(contract);
        boolean halved = false;
        for (int i = 0; i < at.length; i++) {
            Version version = ranked.get(i);
            Change change = version.change();
            if (i > 0 && change.repeats(ranked.get(i - 1).change())) {
                continue;
            }
            RowsOfKey.LiveRow served = rowsOfKey.served();
            RowsOfKey.LiveRow taken = rowsOfKey.take(change, at[i]);
            if (change.isErasedWhole()) {
                held = erase(version, at[i], held, steps);
                halved = false;
                continue;
            }
            if (change.op().removes()) {
                halved = i + 1 < at.length
                        && change.isFirstHalfOf(ranked.get(i + 1).change());
                held = halved
                        ? held
                        : remove(new Step(version, at[i], held, null), served, taken, rowsOfKey.served(), steps);
                continue;
            }
            RowImage latest = RowImage.of(contract, change)
                    .after(change.inherits() ? inheritance(change, known) : taken == null ? null : taken.image());
            rowsOfKey.put(change, latest, at[i], taken);
            // An observation that a change committed earlier outranks is never seen, and must not count as that change
            // too.
            if (change.fromLog()
                    || held == null
                    || held.version().change().isImported()
                    || at[i] == change.eventMicros()) {
                steps.add(new Step(version, at[i], held, latest, halved));
                held = new Step.Held(version, latest, true);
            }
            halved = false;
        }
        return new Timeline(steps, rowsOfKey.contradictions());
    }

    /**
     * Adds the step of a delete or a truncate, and returns what it leaves.
     *
     * @param removal that step, if no row has the key afterwards
     * @param served the row that was served before it
     * @param left the row that is served after it
     */
    private static Step.@Nullable Held remove(
            Step removal,
            RowsOfKey.@Nullable LiveRow served,
            RowsOfKey.@Nullable LiveRow taken,
            RowsOfKey.@Nullable LiveRow left,
            List<Step> steps) {
        Version version = removal.version();
        Step.Held held = removal.before();
        if (left == null) {
            if (version.change().op() == Op.DELETE || removal.aliveBefore() != null) {
                steps.add(removal);
            }
            return held == null ? null : new Step.Held(held.version(), held.image(), false);
        }
        if (!left.equals(served)) {
            steps.add(new Step(version, removal.atMicros(), held, left.image(), true));
            return new Step.Held(version, left.image(), true);
        }
        // A key that is unique only at commit was given to a new row before the old one gave it up.
        Step create = steps.get(steps.size() - 1);
        Step.Held old = create.before();
        if (taken != null
                && old != null
                && old.alive()
                && old.version().change().equals(taken.change())
                && create.op() == Op.CREATE
                && create.version().change().sharesTransactionWith(version.change())) {
            steps.set(steps.size() - 1, new Step(version, create.atMicros(), old, null));
            steps.add(new Step(
                    create.version(),
                    create.atMicros(),
                    new Step.Held(old.version(), old.image(), false),
                    create.after()));
        }
        return held;
    }

    /**
     * Adds the steps before the key's first streamed one, and returns what they leave. No streamed version takes an
     * unchanged value from them.
     */
    private Step.@Nullable Held walkImported(
            List<Version> imported, List<Version> streamed, long streamedMicros, long known, List<Step> steps) {
        Version last = imported.get(imported.size() - 1);
        boolean handedOver = last.change().op() == Op.TRUNCATE;
        List<Version> counting = new ArrayList<>(ImportedVersions.counting(
                handedOver ? imported.subList(0, imported.size() - 1) : imported,
                streamed,
                ranking.knownBy(known).reconstruction().streamMicros()));
        if (handedOver && last.change().eventMicros() < streamedMicros) {
            counting.add(last);
        }
        Step.Held held = null;
        for (Version version : counting) {
            long at = version.change().eventMicros();
            if (version.change().isErasedWhole()) {
                held = erase(version, at, held, steps);
            } else if (!version.change().op().removes()) {
                RowImage image = RowImage.of(contract, version.change()).after(null);
                steps.add(new Step(version, at, held, image));
                held = new Step.Held(version, image, true);
            } else if (held != null && held.alive()) {
                steps.add(new Step(version, at, held, null));
                held = new Step.Held(held.version(), held.image(), false);
            }
        }
        return held;
    }

    /** An erased version ends the one before it, and leaves nothing: not even a deleted row. */
    private static Step.@Nullable Held erase(
            Version version, long atMicros, Step.@Nullable Held held, List<Step> steps) {
        if (held != null) {
            steps.add(new Step(version, atMicros, held, null));
        }
        return null;
    }

    /** The row that the old key held when the key changed. */
    private @Nullable RowImage inheritance(Change create, long known) {
        Inheritance key = new Inheritance(create.logPosition(), create.eventMicros(), known);
        Optional<RowImage> image = inherited.get(key);
        if (image == null) {
            List<Version> ranked = rank(ancestors.apply(create), known);
            int end = 0;
            while (end < ranked.size() && !isOtherHalf(ranked.get(end).change(), create)) {
                end++;
            }
            List<Step> steps = end == ranked.size() ? List.of() : walk(ranked.subList(0, end), known).steps;
            Step last = steps.isEmpty() ? null : steps.get(steps.size() - 1);
            image = Optional.ofNullable(last == null || last.version().change().isImported() ? null : last.after());
            inherited.put(key, image);
        }
        return image.orElse(null);
    }

    private static boolean isOtherHalf(Change delete, Change create) {
        return delete.op() == Op.DELETE
                && create.logPosition().equals(delete.position())
                && delete.eventMicros() == create.eventMicros();
    }
}
