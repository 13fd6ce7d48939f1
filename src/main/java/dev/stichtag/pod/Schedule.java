package dev.stichtag.pod;

import dev.stichtag.change.Refusal;
import dev.stichtag.store.Failures;
import io.quarkus.scheduler.Scheduled;
import jakarta.inject.Singleton;
import java.time.Instant;
import org.jboss.logging.Logger;

/** Quarkus fires on every pod and forgets what it missed, so it only asks: the store knows what is due. */
@Singleton
class Schedule {
    private final Host host;

    Schedule(Host host) {
        this.host = host;
    }

    @Scheduled(every = "5s", concurrentExecution = Scheduled.ConcurrentExecution.SKIP)
    void reconcileIfDue() {
        try {
            if (host.isStarted()) {
                host.pod().reconciler().startDue(Instant.now());
            }
        } catch (Failures.Outage | Refusal e) {
            Logger.getLogger(Schedule.class).debug("The schedule waits for the store", e);
        }
    }
}
