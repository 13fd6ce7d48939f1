package dev.stichtag.feature.decision;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.Receipt;
import dev.stichtag.value.Actor;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DecisionQueueTest {
    private static final Duration FOR_EVER = Duration.ofHours(1);

    private final Vertx vertx = Vertx.vertx();
    private final List<List<String>> groups = new CopyOnWriteArrayList<>();

    @AfterEach
    void close() {
        vertx.close();
    }

    @Test
    void decisionAloneIsWrittenAtOnce() {
        assertThat(decide(queue(FOR_EVER), "a", Uni.createFrom().voidItem())).isCompletedWithValue(true);
    }

    @Test
    void decisionsThatAreReadTogetherShareACommit() {
        DecisionQueue queue = queue(FOR_EVER);
        CompletableFuture<Void> read = new CompletableFuture<>();
        CompletableFuture<Boolean> slow = decide(queue, "a", Uni.createFrom().completionStage(read));
        CompletableFuture<Boolean> quick = decide(queue, "b", Uni.createFrom().voidItem());
        assertThat(quick).isNotDone();

        read.complete(null);

        assertThat(List.of(slow, quick)).allSatisfy(each -> assertThat(each).isCompletedWithValue(true));
        assertThat(groups).containsExactly(List.of("a", "b"));
    }

    @Test
    void eightDecisionsWaitForNoOther() {
        DecisionQueue queue = queue(FOR_EVER);
        CompletableFuture<Boolean> slow = decide(queue, "slow", Uni.createFrom().nothing());
        List<String> ids = List.of("a", "b", "c", "d", "e", "f", "g", "h");

        assertThat(ids.stream()
                        .map(id -> decide(queue, id, Uni.createFrom().voidItem()))
                        .toList())
                .allSatisfy(each -> assertThat(each).isCompletedWithValue(true));
        assertThat(groups).containsExactly(ids);
        assertThat(slow).isNotDone();
    }

    @Test
    void readThatFailsOrIsGivenUpHoldsNobodyBack() {
        DecisionQueue queue = queue(FOR_EVER);
        CompletableFuture<Void> read = new CompletableFuture<>();
        CompletableFuture<Boolean> failing = decide(queue, "a", Uni.createFrom().completionStage(read));
        Cancellable abandoned = queue.expecting(announced("b"), Uni.createFrom()::nothing)
                .subscribe()
                .with(none -> {});
        CompletableFuture<Boolean> other = decide(queue, "c", Uni.createFrom().voidItem());

        read.completeExceptionally(new IllegalStateException());
        abandoned.cancel();

        assertThat(failing).isCompletedExceptionally();
        assertThat(other).isCompletedWithValue(true);
        assertThat(groups).containsExactly(List.of("c"));
    }

    @Test
    void readThatNeverEndsIsNotWaitedFor() {
        DecisionQueue queue = queue(Duration.ofMillis(2));
        CompletableFuture<Boolean> stuck = decide(queue, "a", Uni.createFrom().nothing());

        assertThat(decide(queue, "b", Uni.createFrom().voidItem()))
                .succeedsWithin(Duration.ofMinutes(1))
                .isEqualTo(true);
        assertThat(stuck).isNotDone();
    }

    private DecisionQueue queue(Duration linger) {
        return new DecisionQueue(vertx, linger, entries -> {
            List<String> ids =
                    entries.stream().map(entry -> entry.decision().id()).toList();
            groups.add(ids);
            return Uni.createFrom().item(Set.copyOf(ids));
        });
    }

    private static CompletableFuture<Boolean> decide(DecisionQueue queue, String id, Uni<Void> read) {
        DecisionLog.Announced decision = announced(id);
        Receipt receipt = new Receipt(1, 1, 1, 1, Receipt.Time.LATEST, 1, null);
        return queue.expecting(
                        decision,
                        () -> read.chain(() -> queue.write(new DecisionWriter.Entry(
                                decision, receipt, "{}", new byte[0], Set.of(), Set.of(), null))))
                .subscribeAsCompletionStage();
    }

    private static DecisionLog.Announced announced(String id) {
        return new DecisionLog.Announced(
                id, null, new Actor("scoring", "key", null), id, List.of(), DecimalForm.STRING);
    }
}
