package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What the batches with numbers in (after, through] did to the {@link ValiditySpan}s of a table's rows. Like deltas, they are the
 * difference between a key's timeline with each batch and without, so how batches are taken together does not matter.
 */
public final class ValiditySpans {
    private static final long OPEN = Long.MAX_VALUE;
    private static final int SPANS_AT_ONCE = 50_000;

    private final Contract contract;
    private final int[] columns;
    private final long after;
    private final long through;
    private final HistoryRecords records;
    private final VersionOrder ranking;
    private final Timelines timelines;

    /** Takes spans in parts. Those of one key come in the order of their batches. */
    public interface Sink {
        /** @param all whether there is no other part */
        void accept(List<ValiditySpan> spans, boolean all);
    }

    public ValiditySpans(StoreReader sql, StoredTable table, List<String> columns, long after, long through) {
        contract = table.contract();
        this.columns = columns.stream().mapToInt(contract::indexOf).toArray();
        this.after = after;
        this.through = through;
        records = new HistoryRecords(sql, table);
        ranking = sql.await(VersionOrder.load(sql, table)).knownBy(through);
        timelines = new Timelines(contract, ranking, records::ancestorOf);
    }

    /** Whether a truncate or an epoch among the batches may have changed any key, so that only {@link #page} will do. */
    public boolean concernEveryKey() {
        return !ranking.batches().tailMap(after + 1).isEmpty();
    }

    /** Of the next keys of the table. Returns the last of them, or null at its end. */
    public @Nullable String page(@Nullable String afterKey, Sink sink) {
        return replay(keys -> keys.page(afterKey), sink).orElse(null);
    }

    /** Of the keys that have a record in the batches, and of those that took values over from them. */
    public void of(Collection<String> keys, Sink sink) {
        replay(replay -> replay.withHeirs(keys).replaceWith(true), sink);
    }

    /** Of just these keys. */
    public void only(Collection<String> keys, Sink sink) {
        replay(replay -> replay.keys(keys).replaceWith(true), sink);
    }

    private <T> T replay(Function<KeyReplay, Uni<T>> work, Sink sink) {
        List<ValiditySpan> spans = new ArrayList<>();
        AtomicBoolean all = new AtomicBoolean(true);
        T result = records.sql.await(work.apply(new KeyReplay(
                records, ranking, after, through, this::tellsAll, (key, versions, from, to) -> {
                    // A later run of the key's batches may end these spans, so they are stored before it.
                    if (spans.size() >= SPANS_AT_ONCE || from > after) {
                        sink.accept(spans, false);
                        spans.clear();
                        all.set(false);
                    }
                    Map<ValiditySpan.Content, ValiditySpan> open = new HashMap<>();
                    new BatchReplay(ranking, records, this::tellsAll)
                            .over(
                                    versions,
                                    from,
                                    to,
                                    (tail, number, batchId) -> compare(
                                            ends(key, tail, number - 1), ends(key, tail, number), number, open, spans));
                    spans.addAll(open.values());
                })));
        sink.accept(spans, all.get());
        return result;
    }

    private boolean tellsAll(Change change) {
        return IntStream.of(columns).noneMatch(RowImage.of(contract, change)::isUnchanged);
    }

    /** @param open the spans that these batches have begun or changed so far, and have not taken back */
    private static void compare(
            Map<ValiditySpan.Content, Long> before,
            Map<ValiditySpan.Content, Long> now,
            long number,
            Map<ValiditySpan.Content, ValiditySpan> open,
            List<ValiditySpan> ended) {
        before.forEach((content, until) -> {
            Long next = now.remove(content);
            if (until.equals(next)) {
                return;
            }
            ValiditySpan span =
                    Objects.requireNonNullElse(open.remove(content), new ValiditySpan(content, null, null, null, null));
            if (until == OPEN && next != null) {
                open.put(content, new ValiditySpan(content, span.firstNumber(), next, number, null));
                return;
            }
            ended.add(new ValiditySpan(content, span.firstNumber(), span.untilMicros(), span.untilNumber(), number));
            if (next != null) {
                now.put(content, next);
            }
        });
        now.forEach((content, until) -> open.put(
                content,
                until == OPEN
                        ? new ValiditySpan(content, number, null, null, null)
                        : new ValiditySpan(content, number, until, number, null)));
    }

    /** Until when each version is the row, as known at a batch. A deleted row has the values that it last had. */
    private Map<ValiditySpan.Content, Long> ends(String key, List<Version> versions, long known) {
        List<Step> steps = timelines.steps(versions, known).stream()
                .filter(step -> step.after() != null
                        || step.aliveBefore() != null
                        || step.version().change().isErasedWhole())
                .toList();
        Map<ValiditySpan.Content, Long> ends = new HashMap<>();
        for (int i = 0; i < steps.size(); i++) {
            long until = i + 1 < steps.size() ? steps.get(i + 1).atMicros() : OPEN;
            if (steps.get(i).atMicros() < until
                    && !steps.get(i).version().change().isErasedWhole()) {
                ends.put(content(key, steps.get(i)), until);
            }
        }
        return ends;
    }

    private ValiditySpan.Content content(String key, Step step) {
        RowImage after = step.after();
        Step.Held held = after == null ? requireNonNull(step.before()) : new Step.Held(step.version(), after, true);
        List<@Nullable String> values = new ArrayList<>(columns.length);
        boolean unknown = false;
        for (int column : columns) {
            values.add(held.image().value(column));
            unknown |= !held.image().isKnown(column);
        }
        return new ValiditySpan.Content(
                key,
                step.atMicros(),
                held.version().seq(),
                after == null ? step.version().stepSeq() : null,
                values,
                unknown);
    }
}
