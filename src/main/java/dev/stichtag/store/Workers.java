package dev.stichtag.store;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** The threads on which work goes on once the store has answered, since the event loop must stay free for reads. */
public final class Workers {
    /** It has as many threads as there is work at once, which the store's connections bound. */
    public static final Executor POOL = work -> threads().execute(work);

    private static @Nullable Executor threads;

    private Workers() {}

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
