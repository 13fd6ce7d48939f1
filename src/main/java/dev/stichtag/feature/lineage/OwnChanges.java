package dev.stichtag.feature.lineage;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.Cell;
import dev.stichtag.feature.engine.CountedRow;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.Fetcher;
import dev.stichtag.feature.engine.Span;
import dev.stichtag.feature.engine.aggregate.Multiset;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.history.ChangeId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** For a feature without lookups. Each move counts for a span, and moves that cancel, as those of an update to another column do, are no cause. */
final class OwnChanges implements ValueChanges {
    /** Moves cancel only within a key, so a busy entity is gone through in parts of its keys. */
    private static final int CHUNKS_PER_PART = 256;

    private final FeatureQuery query;
    private final FeaturePlan plan;
    private final TimelineKey key;
    private final @Nullable String excluded;
    private final Fetcher fetcher;
    private NewestInstants<Causes> found = new NewestInstants<>(0);

    private record Effect(Cause cause, List<@Nullable Object> contribution) {}

    private record Move(long atMicros, Effect effect, int weight) {}

    OwnChanges(FeaturePlan plan, FeatureQuery query, Fetcher fetcher) {
        this.query = query;
        this.plan = plan;
        this.fetcher = fetcher;
        key = plan.timelineOf(plan.view().stored(query.entity()));
        excluded = plan.view().excluded(query);
    }

    @Override
    public Candidates before(long beforeMicros) {
        found = new NewestInstants<>(beforeMicros);
        int parts = 1
                + fetcher.apart(part -> Optional.ofNullable(part.timeline(key)))
                                .orElseThrow()
                                .chunkCount()
                        / CHUNKS_PER_PART;
        for (int part = 0; part < parts; part++) {
            int own = part;
            NewestInstants<Multiset> effects = new NewestInstants<>(beforeMicros);
            fetcher.forEachChunk(
                    List.of(key),
                    leaf -> !leaf.isHiddenAt(beforeMicros - 1, query.known()),
                    (timeline, chunk, page) ->
                            moves(chunk, row -> Math.floorMod(chunk.keyHash(row), parts) == own, page),
                    moves -> moves.forEach(move -> effects.update(move.atMicros, old -> {
                        Multiset sum = old == null ? new Multiset() : old;
                        sum.add(move.effect, move.weight);
                        return sum.elements().isEmpty() ? null : sum;
                    })));
            found.dropBefore(effects.candidates().fromMicros());
            effects.kept.forEach((at, sum) -> {
                Causes causes = Causes.of(sum.elements().stream()
                        .map(effect -> ((Effect) effect).cause)
                        .collect(Collectors.toSet()));
                found.update(at, old -> old == null ? causes : old.and(causes));
            });
        }
        return found.candidates();
    }

    private List<Move> moves(Chunk chunk, IntPredicate inPart, Fetcher page) {
        List<Move> moves = new ArrayList<>();
        long[] places = plan.typed().feature().window() == null ? new long[chunk.size()] : plan.places(chunk, page);
        for (int move = 0; places != null && move < chunk.moveCount(); move++) {
            int index = chunk.rowOf(move);
            if (chunk.batchOf(move) <= query.known() && inPart.test(index) && plan.isRow(chunk, index)) {
                for (Span span : Span.of(plan, query, places[index], page)) {
                    add(chunk, move, span, page, moves);
                }
            }
        }
        return moves;
    }

    private void add(Chunk chunk, int move, Span span, Fetcher page, List<Move> moves) {
        int index = chunk.rowOf(move);
        long at = chunk.instantOf(move);
        if (at >= span.untilMicros() || isFrozenOut(span, at, chunk.batchOf(move), page)) {
            return;
        }
        Cell cell = plan.cell(chunk, index, page);
        TimelineRow row = chunk.row(index);
        if (cell != null
                && (cell.argument() != null || cell.failure() != null)
                && !row.key().equals(excluded)) {
            BiFunction<String, ChangeId, Effect> effect =
                    (kind, change) -> new Effect(new Cause(kind, null, change), CountedRow.contribution(cell));
            ChangeId version = new ChangeId(row.key(), row.seq());
            moves.add(
                    at >= span.fromMicros()
                            ? new Move(at, effect.apply("change", chunk.changeOf(move)), chunk.weightOf(move))
                            : new Move(span.fromMicros(), effect.apply("entry", version), chunk.weightOf(move)));
            moves.add(new Move(span.untilMicros(), effect.apply("expiry", version), -chunk.weightOf(move)));
        }
    }

    private boolean isFrozenOut(Span span, long atMicros, long batch, Fetcher page) {
        return plan.typed().feature().isFrozen()
                && query.effectiveMicros() == null
                && (atMicros > span.fromMicros() || batch > plan.closedBy(span.fromMicros(), page));
    }

    @Override
    public Causes at(long atMicros) {
        return requireNonNull(found.kept.get(atMicros));
    }
}
