package dev.stichtag.feature.decision;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.timeline.StoreHead;
import dev.stichtag.feature.engine.timeline.TimelineCache;
import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.erasure.Mentions;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Actor;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Records the reads on which models decide, and what the models made of them. */
public final class DecisionLog {
    /** Of a view and an entity. One decision is about one case. */
    public static final int MOST_READS = 1000;

    /** About as long as the reads of a group take. */
    private static final Duration LINGER = Duration.ofMillis(2);

    /** So soon after the pod has seen the newest batch, that is mostly still the newest. */
    private static final Duration RECENT = Duration.ofMillis(10);

    private final StoreWriter store;
    private final TimelineCache cache;
    private final DecisionQueue queue;
    private final Mentions mentions;
    private final ReadMentions readMentions = new ReadMentions();

    /**
     * What a caller says of a decision.
     *
     * @param sent the whole body in one spelling, by which a retry is told from another request
     */
    public record Announced(
            String id,
            @Nullable String model,
            Actor caller,
            String sent,
            List<String> featureSets,
            DecimalForm decimals) {}

    public DecisionLog(Vertx vertx, StoreWriter store, TimelineCache cache, Mentions mentions) {
        this.store = store;
        this.cache = cache;
        this.mentions = mentions;
        queue = new DecisionQueue(vertx, LINGER, new DecisionWriter(store)::insert);
    }

    /** Gives the answer once its record is durable. A retry gets the first answer, also if a new read would be refused by now. */
    public Uni<Serving.Answers> record(
            Announced decision, ReadTime when, Function<ReadTime, Uni<Serving.Answers>> read) {
        return queue.expecting(decision, () -> optimistically(decision, when, read))
                .onItem()
                .ifNull()
                .switchTo(() -> queue.expecting(decision, () -> readAndWrite(decision, when, read)));
    }

    /**
     * Spares the read its round trip for the newest batch, since the insert can check that batch as well. Null if nothing was
     * stored. A refusal is not believed either, as a later batch may lift it.
     */
    private Uni<Serving.@Nullable Answers> optimistically(
            Announced decision, ReadTime when, Function<ReadTime, Uni<Serving.Answers>> read) {
        StoreHead.Newest assumed = cache.newestWithin(RECENT);
        if (assumed == null) {
            return Uni.createFrom().nullItem();
        }
        return read.apply(when.assuming(assumed))
                .onFailure(DecisionLog::isRefusal)
                .recoverWithNull()
                .onItem()
                .ifNotNull()
                .transformToUni(answers -> queue.write(entry(decision, answers, assumed.storedMicros()))
                        .map(stored -> stored ? answers : null));
    }

    private static boolean isRefusal(Throwable failure) {
        return failure instanceof UserError refusal && !refusal.code().equals("busy");
    }

    private Uni<Serving.Answers> readAndWrite(
            Announced decision, ReadTime when, Function<ReadTime, Uni<Serving.Answers>> read) {
        return read.apply(when).onItemOrFailure().transformToUni((answers, failure) -> {
            if (failure == null) {
                return queue.write(entry(decision, answers, null))
                        .chain(isNew -> isNew
                                ? Uni.createFrom().item(answers)
                                : again(decision, read, StoredDecision.unknown(decision.id)));
            }
            return isRefusal(failure)
                    ? again(decision, read, failure)
                    : Uni.createFrom().failure(failure);
        });
    }

    private DecisionWriter.Entry entry(Announced decision, Serving.Answers answers, @Nullable Long assumedMicros) {
        if (answers.answers().size() > MOST_READS) {
            throw UserError.tooLarge(
                    "a decision on up to 1,000 pairs of an entity and a view", "more", "Give each case its own id.");
        }
        ReadSnapshot snapshot = answers.snapshot();
        DecisionRequest request = new DecisionRequest(
                answers.answers().stream().map(DecisionRequest.Read::of).toList(),
                decision.featureSets,
                Words.of(decision.decimals));
        Set<String> names = new HashSet<>();
        readMentions
                .of(request, snapshot.definition(), snapshot.edgeMicros())
                .forEach(mention -> mentions.names(mention, names));
        return new DecisionWriter.Entry(
                decision,
                snapshot.receipt(),
                Json.write(request),
                DecisionRequest.digest(answers.answers().stream().map(Serving.Answer::result)),
                snapshot.coverages().keySet(),
                names,
                assumedMicros);
    }

    private Uni<Serving.Answers> again(
            Announced decision, Function<ReadTime, Uni<Serving.Answers>> read, Throwable ifNone) {
        return store.ask(
                        "SELECT receipt, sent_hash = " + ErasureMarks.hash("$2")
                                + " AS same FROM decision WHERE id = $1",
                        decision.id,
                        decision.sent)
                .chain(rows -> {
                    if (rows.isEmpty()) {
                        return Uni.createFrom().failure(ifNone);
                    }
                    if (!rows.get(0).getBoolean("same")) {
                        throw UserError.conflict(
                                "decision_id_in_use",
                                "a new decision id, or the very request that it was first sent with",
                                UserError.quote(decision.id) + " with another request",
                                "Give this decision an id of its own. Nothing was recorded.");
                    }
                    return read.apply(ReadTime.parse(null, null, rows.get(0).getString("receipt")));
                });
    }

    /**
     * Adds the model's output, once. The same again changes nothing, and that of an erased decision is not kept.
     *
     * @param result JSON in one spelling
     * @param mayAdd is asked about whoever made the decision
     */
    public Uni<Void> addResult(String id, String result, Predicate<Actor> mayAdd) {
        return store.ask("SELECT caller, via, subject FROM decision WHERE id = $1", id)
                .invoke(rows -> {
                    if (rows.isEmpty()) {
                        throw StoredDecision.unknown(id);
                    }
                    if (!mayAdd.test(StoredDecision.callerOf(rows.get(0)))) {
                        throw StoredDecision.ofAnotherCaller();
                    }
                })
                .chain(() -> store.change("""
                        UPDATE decision SET result = CASE WHEN erased_us IS NULL THEN $2 END, result_us = coalesce(result_us, micros(clock_timestamp()))
                        WHERE id = $1 AND coalesce(result, $2) = $2 RETURNING id""", id, result))
                .invoke(rows -> {
                    if (rows.isEmpty()) {
                        throw UserError.conflict(
                                "result_exists",
                                "one result for a decision",
                                "another one for " + UserError.quote(id),
                                "Record a new decision. The first result stays.");
                    }
                })
                .replaceWithVoid();
    }
}
