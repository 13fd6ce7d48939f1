package dev.stichtag.store;

import dev.stichtag.value.Micros;
import java.time.Duration;
import java.util.UUID;
import org.jboss.logging.Logger;

/** What the sessions of all pods are doing in the store. Those of one pod share a name. */
public final class Sessions {
    static final String PREFIX = "stichtag ";
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    static final String OURS =
            "FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user AND starts_with(application_name, $1)";

    private final StoreWriter store;

    public Sessions(StoreWriter store) {
        this.store = store;
    }

    static String newName() {
        return PREFIX + UUID.randomUUID();
    }

    /**
     * Ends the transactions of each pod that holds up another and has started no statement for so long. A running pod
     * starts several every second. PostgreSQL's own limit would end them one after the other, each as it gets the lock
     * of the one before, and never one that is frozen in the middle of a statement. A pod that was only slow takes it
     * for an outage, and writes its batches again.
     */
    public void evictFrozen(Duration silence) {
        int ended = store.rows("""
                WITH ours AS MATERIALIZED (SELECT pid, application_name AS pod, query_start, xact_start, wait_event_type %s),
                     frozen AS MATERIALIZED (
                         SELECT pod FROM ours GROUP BY pod HAVING micros(max(query_start)) < micros(now()) - $2 AND array_agg(pid) && ARRAY(
                             SELECT unnest(pg_blocking_pids(w.pid)) FROM ours w WHERE w.wait_event_type = 'Lock' AND w.pod <> ours.pod))
                SELECT pg_terminate_backend(pid) FROM ours JOIN frozen USING (pod) WHERE xact_start IS NOT NULL""".formatted(OURS), PREFIX, Micros.of(silence)).size();
        if (ended > 0) {
            Logger.getLogger(Sessions.class)
                    .warnf(
                            "Ended %d transaction(s) of a pod that held locks and was silent for %d ms. Nothing is lost.",
                            ended, silence.toMillis());
        }
    }

    /** Whether the store is what writers wait for: it does not answer, or it is still busy with a write or a lock. */
    public boolean isHoldingUpWriters() {
        return store.ask("SELECT 1 " + OURS + """
                         AND state = 'active' AND wait_event_type IS DISTINCT FROM 'Client' AND query_start < now() - interval '500 ms'
                        AND (backend_xid IS NOT NULL OR wait_event_type = 'Lock') LIMIT 1""", PREFIX)
                .map(rows -> !rows.isEmpty())
                .ifNoItem()
                .after(PATIENCE)
                .recoverWithItem(true)
                .onFailure(StoreFailures.Outage.class)
                .recoverWithItem(true)
                .await()
                .indefinitely();
    }
}
