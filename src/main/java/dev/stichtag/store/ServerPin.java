package dev.stichtag.store;

import io.vertx.core.Future;
import io.vertx.pgclient.PgConnection;
import io.vertx.sqlclient.SqlConnection;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a pod to the server process that it started on. Any other, such as a promoted standby, may lack batches that the pod
 * has built on: its offsets, its cache, its ids. So nothing is asked of that one until the pod has started over.
 */
final class ServerPin {
    private static final int REMEMBERED = 1000;

    private final AtomicReference<@Nullable String> started = new AtomicReference<>();
    private final Set<Long> checked = ConcurrentHashMap.newKeySet();
    private volatile boolean broken;

    /** Asks each of the server's sessions once. */
    Future<SqlConnection> check(SqlConnection connection) {
        PgConnection session = PgConnection.cast(connection);
        long id = (long) session.processId() << Integer.SIZE | Integer.toUnsignedLong(session.secretKey());
        if (!broken && checked.contains(id)) {
            return Future.succeededFuture(connection);
        }
        return connection
                .query("SELECT pg_postmaster_start_time()::text")
                .execute()
                .recover(StoreFailures::unreachable)
                .compose(rows -> {
                    String start = rows.iterator().next().getString(0);
                    if (!start.equals(started.updateAndGet(first -> first == null ? start : first))) {
                        broken = true;
                    }
                    if (checked.size() > REMEMBERED) {
                        checked.clear();
                    }
                    checked.add(id);
                    return broken
                            ? Future.<SqlConnection>failedFuture(new IOException("it has restarted or failed over"))
                            : Future.succeededFuture(connection);
                })
                .onFailure(failure -> connection.close());
    }

    void breakOff() {
        broken = true;
    }

    boolean isBroken() {
        return broken;
    }
}
