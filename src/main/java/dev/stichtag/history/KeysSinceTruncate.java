package dev.stichtag.history;

import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import io.smallrye.mutiny.Uni;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lists the keys that may have a row after a truncate, so that neither a page of rows nor the next truncate has to go
 * through all that ever lived. Tables whose truncates are not {@linkplain VersionOrder#hasOrderlyTruncates orderly} have none.
 */
final class KeysSinceTruncate {
    private final StoredTable table;
    private final VersionOrder ranking;
    private final List<Version> truncates;
    private final Set<Listed> pending = new LinkedHashSet<>();

    private record Listed(int truncateSeq, String key) {}

    KeysSinceTruncate(StoredTable table, VersionOrder ranking) {
        this.table = table;
        this.ranking = ranking;
        truncates = ranking.hasOrderlyTruncates() ? ranking.truncates() : List.of();
    }

    /** Lists a key under each truncate after which it lives, and under the last if it has a version above that. */
    void note(String key, List<Version> versions, List<Step> steps) {
        if (truncates.isEmpty()) {
            return;
        }
        Version last = truncates.get(truncates.size() - 1);
        if (versions.stream().anyMatch(version -> ranking.isAbove(version.change(), last.change()))) {
            pending.add(new Listed(last.seq(), key));
        }
        for (int i = 0; i < steps.size(); i++) {
            long until = i + 1 < steps.size() ? steps.get(i + 1).atMicros() : Long.MAX_VALUE;
            for (int t = Math.max(0, lastBy(steps.get(i).atMicros()));
                    steps.get(i).after() != null
                            && t < truncates.size()
                            && truncates.get(t).change().eventMicros() < until;
                    t++) {
                pending.add(new Listed(truncates.get(t).seq(), key));
            }
        }
    }

    private int lastBy(long micros) {
        return VersionOrder.firstWhere(truncates, truncate -> truncate.change().eventMicros() > micros) - 1;
    }

    /** Says that the lists of the truncates that are being written are whole. */
    void complete() {
        truncates.stream()
                .filter(truncate -> truncate.number() == Version.PENDING)
                .forEach(truncate -> pending.add(new Listed(truncate.seq(), Keys.TABLE)));
    }

    void flush(Batch batch) {
        new BulkRows<>(List.copyOf(pending), table.id())
                .text("key", Listed::key)
                .integer("seq", Listed::truncateSeq)
                .send(batch, "INSERT INTO key_since_truncate SELECT $1, seq, key FROM <rows> ON CONFLICT DO NOTHING");
        pending.clear();
    }

    /** The truncate whose list has every key with a row at an instant. */
    Uni<OptionalInt> listAt(StoreReader sql, long micros) {
        return ifWhole(sql, lastBy(micros));
    }

    /** The truncate whose list has every key that the truncates of the pending batch can change, but for its own. */
    Uni<OptionalInt> listBeforePending(StoreReader sql) {
        int first = (int) truncates.stream()
                .takeWhile(truncate -> truncate.number() != Version.PENDING)
                .count();
        boolean last = truncates.stream().skip(first).allMatch(truncate -> truncate.number() == Version.PENDING);
        return ifWhole(sql, last && !ranking.reranksIn(Version.PENDING - 1, Version.PENDING) ? first - 1 : -1);
    }

    private Uni<OptionalInt> ifWhole(StoreReader sql, int index) {
        return index < 0
                ? Uni.createFrom().item(OptionalInt.empty())
                : sql.ask(
                                "SELECT truncate_seq FROM key_since_truncate WHERE table_id = $1 AND truncate_seq = $2 AND key = $3",
                                table.id(),
                                truncates.get(index).seq(),
                                Keys.TABLE)
                        .map(rows ->
                                rows.stream().mapToInt(row -> row.getInteger(0)).findFirst());
    }

    /** The next keys of a list, in the order of their text. */
    Uni<List<String>> keysAfter(StoreReader sql, int truncateSeq, @Nullable String after, long limit) {
        return sql.ask(
                        "SELECT key FROM key_since_truncate WHERE table_id = $1 AND truncate_seq = $2 AND key "
                                + (after == null ? ">=" : ">") + " $3 AND key <> $4 ORDER BY key LIMIT $5",
                        table.id(),
                        truncateSeq,
                        after == null ? "" : after,
                        Keys.TABLE,
                        limit)
                .map(rows -> rows.stream().map(row -> row.getString(0)).toList());
    }
}
