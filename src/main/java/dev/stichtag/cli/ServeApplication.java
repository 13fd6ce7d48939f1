package dev.stichtag.cli;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.project.yaml.Mistake;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Workload;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.embedded.LocalPostgres;
import io.quarkus.arc.Unremovable;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import jakarta.inject.Singleton;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** What {@code serve} does once Quarkus is up. */
@Singleton
@Unremovable
public class ServeApplication implements QuarkusApplication {
    private static final Logger LOG = Logger.getLogger(ServeApplication.class);
    private static final Duration STORE_PATIENCE = Duration.ofSeconds(60);

    /** Quarkus passes on nothing but strings. */
    private static volatile @Nullable Plan plan;

    private final Lifecycle lifecycle;

    /** @param store null for a PostgreSQL of our own in {@code dataDir} */
    record Plan(
            Project project,
            List<Mistake> notes,
            @Nullable DatabaseUrl store,
            Path dataDir,
            boolean withKafka,
            Workload workload,
            String address,
            String access) {}

    ServeApplication(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    static void prepare(Plan prepared) {
        plan = prepared;
    }

    @Override
    public int run(String... arguments) throws InterruptedException {
        Plan chosen = requireNonNull(plan);
        // Java's own handler would print past the log's format and its redactor.
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, failure) -> LOG.errorf(failure, "The thread %s has failed", thread.getName()));
        System.setErr(
                LogRedactor.divertingTraces(System.err, failure -> LOG.warn("A library reports a failure", failure)));
        try {
            chosen.notes.forEach(LOG::warn);
            DatabaseUrl store = chosen.store != null
                    ? chosen.store
                    : lifecycle.supervise(LocalPostgres.start(chosen.dataDir, Map.of()));
            start(chosen, store);
            LOG.infof(
                    "Serving %d table(s) and %d view(s) at %s, from %s. Changes come %s. %s",
                    chosen.project.catalog().tables().size(),
                    chosen.project.catalog().views().size(),
                    chosen.address,
                    chosen.store == null ? "a PostgreSQL in " + chosen.dataDir : store,
                    ways(chosen),
                    chosen.access);
        } catch (RuntimeException e) {
            return Main.explain(e, new PrintWriter(System.err, true, StandardCharsets.UTF_8));
        }
        Quarkus.waitForExit();
        return 0;
    }

    private static String ways(Plan chosen) {
        List<String> ways = new ArrayList<>();
        if (chosen.project.sources().values().stream().anyMatch(Source::captured)) {
            ways.add("from the source's log");
        }
        if (chosen.withKafka && !chosen.project.topicPattern().isEmpty()) {
            ways.add("from Kafka");
        }
        return !chosen.workload.ingests()
                ? "through other pods"
                : ways.isEmpty() ? "over HTTP alone" : String.join(", ", ways) + " and over HTTP";
    }

    /** A store that starts along with us needs a moment. One that rejects the password, or has the wrong certificate, never will do. */
    private void start(Plan chosen, DatabaseUrl store) throws InterruptedException {
        long deadline = System.nanoTime() + STORE_PATIENCE.toNanos();
        for (boolean first = true; ; first = false) {
            try {
                lifecycle.start(chosen.project, store, chosen.withKafka, chosen.workload);
                return;
            } catch (StoreFailures.Outage e) {
                if (System.nanoTime() - deadline > 0 || e.isLasting()) {
                    throw e;
                }
                if (first) {
                    LOG.warnf("%s Waiting up to %d seconds.", e.getMessage(), STORE_PATIENCE.toSeconds());
                }
                Thread.sleep(1000);
            }
        }
    }
}
