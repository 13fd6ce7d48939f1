package dev.stichtag.store;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** The threads on which work goes on once the store has answered, since the event loop must stay free for reads. */
public final class Workers {
    /** It has as many threads as there is work at once, which the store's connections bound. */
    public static final Executor POOL = work -> threads().execute(work);

    private static @Nullable Executor threads;

    private Workers() {}

    /** For callers that share a round trip. Each goes on where it came from, so that they do not all share one event loop. */
    public static <T> Uni<T> onCallersEventLoop(Uni<T> shared) {
        Context own = Context.isOnEventLoopThread() ? Vertx.currentContext() : null;
        return own == null ? shared : shared.emitOn(task -> own.runOnContext(none -> task.run()));
    }

    /** For a round trip that callers share. On an event loop it starts once the requests that have come by now have joined it. */
    public static void afterReadyRequests(Runnable start) {
        Context own = Context.isOnEventLoopThread() ? Vertx.currentContext() : null;
        if (own == null) {
            start.run();
        } else {
            own.runOnContext(none -> start.run());
        }
    }

    /** Made on first use, since a native image keeps what static initialisers make. */
    private static synchronized Executor threads() {
        if (threads == null) {
            threads = Executors.newCachedThreadPool(work -> {
                Thread thread = new Thread(work, "stichtag-worker");
                thread.setDaemon(true);
                return thread;
            });
        }
        return threads;
    }
}
