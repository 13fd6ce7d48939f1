package dev.stichtag.reconcile;

import io.smallrye.mutiny.Uni;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A second thread, which finishes one page while the caller reads the next. */
final class PageWorker implements AutoCloseable {
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(work -> new Thread(work, "stichtag-reconciliation-page"));
    private CompletableFuture<Void> last = CompletableFuture.allOf();

    /** Waits for the work before it, and throws what that threw. */
    void start(Runnable work) {
        await();
        last = CompletableFuture.runAsync(work, thread);
    }

    private void await() {
        CompletableFuture<Void> running = last;
        last = CompletableFuture.allOf();
        Uni.createFrom().completionStage(running).await().indefinitely();
    }

    @Override
    public void close() {
        try {
            await();
        } finally {
            thread.shutdown();
        }
    }
}
