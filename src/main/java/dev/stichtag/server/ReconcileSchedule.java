package dev.stichtag.server;

import dev.stichtag.store.StoreFailures;
import dev.stichtag.value.UserError;
import io.quarkus.scheduler.Scheduled;
import jakarta.inject.Singleton;
import java.time.Instant;
import org.jboss.logging.Logger;

/** Quarkus fires on every pod and forgets what it missed, so it only asks: the store knows what is due. */
@Singleton
class ReconcileSchedule {
    private final Lifecycle lifecycle;

    ReconcileSchedule(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @Scheduled(every = "5s", concurrentExecution = Scheduled.ConcurrentExecution.SKIP)
    void reconcileIfDue() {
        try {
            if (lifecycle.isStarted() && lifecycle.workload().ingests()) {
                lifecycle.services().reconciler().startDue(Instant.now());
            }
        } catch (StoreFailures.Outage | UserError e) {
            Logger.getLogger(ReconcileSchedule.class).debug("The schedule waits for the store", e);
        }
    }
}
