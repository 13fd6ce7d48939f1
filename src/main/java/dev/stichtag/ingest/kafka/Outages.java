package dev.stichtag.ingest.kafka;

import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.Workers;
import dev.stichtag.value.UserError;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jboss.logging.Logger;

/** Tries work again, after growing pauses, until the store and the schema registries let it through. */
final class Outages {
    private static final Logger LOG = Logger.getLogger(Outages.class);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(5);

    private final AtomicInteger suffering = new AtomicInteger();
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

    /** Once this is closed, it fails with the outage. */
    <T> Uni<T> despite(Uni<T> work) {
        return work.onFailure(this::passes).recoverWithUni(first -> {
            report(first);
            AtomicReference<Duration> pause = new AtomicReference<>(FIRST_PAUSE);
            return Uni.createFrom()
                    .deferred(() -> rest(pause.getAndUpdate(Outages::longer)))
                    .chain(() -> isClosed() ? Uni.createFrom().failure(first) : work)
                    .onFailure(this::passes)
                    .retry()
                    .indefinitely();
        });
    }

    /** The same for work that must stay on its caller's thread, as that of Kafka's consumer does. It gives up once this is closed. */
    void waitOut(Runnable work) {
        for (Duration pause = FIRST_PAUSE; !isClosed(); pause = longer(pause)) {
            try {
                work.run();
                return;
            } catch (StoreFailures.Outage e) {
                if (pause.equals(FIRST_PAUSE)) {
                    report(e);
                }
                rest(pause).await().indefinitely();
            }
        }
    }

    private static void report(Throwable outage) {
        LOG.warnf("%s Consumption pauses until it is back.", outage.getMessage());
    }

    private static Duration longer(Duration pause) {
        return Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    }

    private boolean passes(Throwable failure) {
        return !isClosed()
                && (failure instanceof StoreFailures.Outage
                        || (failure instanceof UserError refusal && refusal.kind() == UserError.Kind.UNAVAILABLE));
    }

    private Uni<Boolean> rest(Duration pause) {
        suffering.incrementAndGet();
        return Uni.createFrom()
                .completionStage(closed.copy().completeOnTimeout(false, pause.toMillis(), TimeUnit.MILLISECONDS))
                .eventually(() -> {
                    suffering.decrementAndGet();
                })
                .emitOn(Workers.POOL);
    }

    /** Whether some work is pausing before its next try. */
    boolean isInOutage() {
        return suffering.get() > 0;
    }

    boolean isClosed() {
        return closed.isDone();
    }

    void close() {
        closed.complete(true);
    }
}
