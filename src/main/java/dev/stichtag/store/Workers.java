package dev.stichtag.store;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** The threads on which work goes on once the store has answered, since the event loop must stay free for reads. */
public final class Workers {
    /** It has as many threads as there is work at once, which the store's connections bound. */
    public static final Executor POOL = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "stichtag-worker");
        thread.setDaemon(true);
        return thread;
    });

    private Workers() {}
}
