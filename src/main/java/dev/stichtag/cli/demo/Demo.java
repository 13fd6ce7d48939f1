package dev.stichtag.cli.demo;

import dev.stichtag.cli.client.Client;
import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.store.embedded.LocalServerFailure;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.commons.io.file.PathUtils;

/** Starts the whole stack with an example bank, gives the tour, and takes everything down again. */
public final class Demo {
    private static final Duration BETWEEN_COMMITS = Duration.ofMillis(100);

    private final PrintWriter out;
    private final Deque<AutoCloseable> running = new ArrayDeque<>();
    private volatile boolean stopping;

    private Demo(PrintWriter out) {
        this.out = out;
    }

    /** @param stay whether to stay up after the tour, until this process is ended */
    public static void run(int port, boolean stay, PrintWriter out)
            throws IOException, SQLException, InterruptedException {
        Demo demo = new Demo(out);
        Runtime.getRuntime().addShutdownHook(new Thread(demo::stop));
        try {
            demo.run(port, stay);
        } catch (RuntimeException e) {
            if (!demo.stopping) {
                throw e;
            }
        } finally {
            demo.stop();
        }
    }

    private void run(int port, boolean stay) throws IOException, SQLException, InterruptedException {
        Path project = ChildJvm.home().resolve("examples/bank");
        Path folder = Files.createTempDirectory("stichtag-demo-");
        start(() -> () -> PathUtils.deleteDirectory(folder));
        out.println("Starting the bank's PostgreSQL and a Kafka broker…");
        Stack stack = start(() -> Stack.start(folder));
        LocalPostgres store = start(() -> LocalPostgres.start(folder.resolve("store"), Map.of()));
        Bank teller = new Bank(stack.source());
        Bank customers = new Bank(stack.source());
        teller.createTables();
        out.println("Starting Debezium and stichtag…");
        LocalService service = start(() -> LocalService.launch(
                project,
                port,
                Map.of(
                        "BANK_URL",
                        stack.sourceUrl(),
                        "STICHTAG_STORE_URL",
                        store.url(),
                        "KAFKA_BOOTSTRAP_SERVERS",
                        stack.bootstrapServers()),
                folder.resolve("stichtag.log")));
        start(() -> stack.startConnector(Map.of()));
        ScheduledExecutorService business = Executors.newSingleThreadScheduledExecutor();
        start(() -> business::shutdownNow);
        Random random = new Random();
        business.scheduleWithFixedDelay(
                () -> customers.transact(random), 0, BETWEEN_COMMITS.toMillis(), TimeUnit.MILLISECONDS);
        service.awaitReady();
        new Tour(teller, new Client(service.url()), stack.bootstrapServers(), out).give();
        if (stay) {
            invite(service.url(), stack, folder);
            new CountDownLatch(1).await();
        }
    }

    private void invite(String url, Stack stack, Path folder) {
        out.printf(Locale.ROOT, """

                The bank keeps transacting, and its console is at %1$s/. Try:

                  curl %1$s/v1/features/account/11
                  curl '%1$s/v1/features/account_activity/11?as_of=watermark'
                  curl %1$s/v1/tables/payments/rows/100/history
                  curl %1$s/v1/features/account_activity/10/daily_volume/windows
                  %2$s explain account 10 balance --url %1$s
                  %2$s status --url %1$s
                  psql %3$s

                Logs are in %4$s. Ctrl-C ends everything, and removes that folder.
                """, url, ChildJvm.home().resolve("bin/stichtag"), stack.sourceUrl(), folder);
    }

    /** A shutdown waits for a part that is starting, so that none is left out. */
    private synchronized <T extends AutoCloseable> T start(Supplier<T> part) {
        if (stopping) {
            throw new LocalServerFailure("The demo is stopping.");
        }
        T started = part.get();
        running.push(started);
        return started;
    }

    private void stop() {
        stopping = true;
        synchronized (this) {
            while (!running.isEmpty()) {
                try {
                    running.pop().close();
                } catch (Exception e) {
                    out.println("A part of the demo did not stop cleanly: " + e.getMessage());
                }
            }
        }
    }
}
