package dev.stichtag.reconcile;

import io.smallrye.mutiny.Uni;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Two more threads, which finish pages while the caller finds the next. */
final class PageWorker implements AutoCloseable {
    private static final int THREADS = 2;

    private final ExecutorService threads =
            Executors.newFixedThreadPool(THREADS, work -> new Thread(work, "stichtag-reconciliation-page"));
    private final Deque<CompletableFuture<Runnable>> running = new ArrayDeque<>();

    /** Waits while the threads have enough to do, and throws what earlier work threw. */
    void start(Runnable work) {
        start(
                () -> {
                    work.run();
                    return () -> {};
                },
                Runnable::run);
    }

    /** @param then takes the result on the caller's thread, in the order of the pages */
    <T> void start(Supplier<T> work, Consumer<T> then) {
        while (running.size() > THREADS) {
            finishOldest();
        }
        running.add(CompletableFuture.supplyAsync(work, threads).thenApply(result -> () -> then.accept(result)));
    }

    private void finishOldest() {
        Uni.createFrom()
                .completionStage(running.removeFirst())
                .await()
                .indefinitely()
                .run();
    }

    /** No work is left running, even after a failure. */
    @Override
    public void close() {
        try {
            while (!running.isEmpty()) {
                finishOldest();
            }
        } finally {
            running.forEach(page -> page.handle((result, failure) -> true).join());
            threads.shutdown();
        }
    }
}
