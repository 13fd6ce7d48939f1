package dev.stichtag.chaos;

import dev.stichtag.cli.demo.Bank;
import dev.stichtag.cli.demo.Stack;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Sessions whose transactions overlap. A transfer has two legs, touches three tables, and competes for a customer's row. */
final class Transfers implements AutoCloseable {
    private static final int SESSIONS = 2;
    /** How long a transfer stays open. */
    private static final int MEAN_MILLIS = 700;

    private static final String TRANSFER = """
            BEGIN;
            WITH leg AS (INSERT INTO payments (account_id, amount, status, memo) VALUES (%d, %d, 'settled', 'transfer') RETURNING id)
            INSERT INTO accounts SELECT id, 1, 'XXX', 'transfer' FROM leg;
            SELECT pg_sleep(%d / 1000.0);
            INSERT INTO payments (account_id, amount, status, memo) VALUES (%d, -%2$d, 'settled', 'transfer');
            UPDATE customers SET notes = 'paid %2$d' WHERE id = %d;
            COMMIT""";

    private final ReadWriteLock business = new ReentrantReadWriteLock(true);
    private final AtomicLong count = new AtomicLong();
    private final List<CompletableFuture<Void>> sessions;
    private volatile boolean open = true;

    Transfers(Stack stack, long seed) {
        sessions = IntStream.range(0, SESSIONS)
                .mapToObj(number -> CompletableFuture.runAsync(
                        () -> run(stack, new Random(seed + number)), work -> new Thread(work).start()))
                .toList();
    }

    private void run(Stack stack, Random random) {
        try (Bank bank = new Bank(stack.source())) {
            while (open) {
                business.readLock().lock();
                try {
                    bank.transact(random);
                    bank.execute(TRANSFER.formatted(
                            11 + random.nextInt(20),
                            1 + random.nextInt(1000),
                            MEAN_MILLIS / 2 + random.nextInt(MEAN_MILLIS),
                            11 + random.nextInt(20),
                            1 + random.nextInt(5)));
                    count.incrementAndGet();
                } finally {
                    business.readLock().unlock();
                }
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    long count() {
        return count.get();
    }

    void awaitMore(int more) {
        long goal = count() + more;
        Cluster.patiently("more transfers").until(() -> count() >= goal);
    }

    /** Looks at the source between transactions. */
    <T> T whilePaused(Supplier<T> look) {
        business.writeLock().lock();
        try {
            return look.get();
        } finally {
            business.writeLock().unlock();
        }
    }

    @Override
    public void close() {
        open = false;
        sessions.forEach(CompletableFuture::join);
    }
}
