package dev.stichtag.server;

import dev.stichtag.ingest.kafka.ConsumerSettings;
import dev.stichtag.ingest.kafka.KafkaStream;
import dev.stichtag.ingest.kafka.KafkaTopics;
import dev.stichtag.ingest.kafka.PushedPartitions;
import dev.stichtag.project.Project;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Sessions;
import dev.stichtag.store.Store;
import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.value.UserError;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.ShutdownEvent;
import io.smallrye.common.annotation.Identifier;
import io.smallrye.config.Expressions;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.eclipse.microprofile.config.Config;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Holds the pod inside Quarkus. HTTP and the probes are up before it, so that waiting for the store fails no liveness. */
@Singleton
public class Lifecycle {
    private static final Logger LOG = Logger.getLogger(Lifecycle.class);

    private final Vertx vertx;
    private final MeterRegistry meters;
    private final KafkaStream stream;
    private final Config config;
    private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();
    /** What lives only as long as the store's server does. */
    private final Deque<AutoCloseable> parts = new ConcurrentLinkedDeque<>();

    private volatile Workload workload = Workload.ALL;
    private volatile @Nullable Services services;
    private volatile @Nullable Watchdog watchdog;
    private volatile @Nullable PushedPartitions pushedPartitions;

    Lifecycle(Vertx vertx, MeterRegistry meters, @Identifier("changes") KafkaStream stream, Config config) {
        this.vertx = vertx;
        this.meters = meters;
        this.stream = stream;
        this.config = config;
    }

    /** @param withKafka whether the sources' topics are in a Kafka that we reach */
    public void start(Project project, DatabaseUrl store, boolean withKafka, Workload chosen) {
        workload = chosen;
        Runnable starting = () -> startServices(
                project, store, withKafka && !project.topicPattern().isEmpty());
        starting.run();
        own(this::stopServices);
        own(new BackgroundTasks())
                .every(
                        "following the store",
                        Duration.ofSeconds(store.servers().size() > 1 ? 2 : 1),
                        () -> follow(store, starting));
    }

    /** Starts over on a store that has restarted or failed over, with nothing kept of the one before. */
    private void follow(DatabaseUrl store, Runnable starting) {
        Services current = services;
        if (current != null && current.store().isReplaced(store)) {
            LOG.warn("The store has restarted or failed over. This pod starts over from what the store holds.");
            stopServices();
        }
        if (services == null) {
            starting.run();
            LOG.info("This pod is serving again.");
        }
    }

    private void startServices(Project project, DatabaseUrl store, boolean withKafka) {
        int patience = Watchdog.patience(
                config.getConfigValue("stichtag.wedged.seconds").getValue());
        boolean pushed = PushedPartitions.isChosen(
                config.getConfigValue("stichtag.kafka.delivery").getValue(), withKafka);
        long cacheBytes = cacheBytes(config.getConfigValue("stichtag.cache.mb").getValue());
        Map<String, Object> client = kafkaClient();
        try {
            KafkaTopics log = withKafka ? part(new KafkaTopics(client)) : null;
            Services started = part(Services.start(
                    vertx,
                    Store.open(vertx, store),
                    project,
                    new Services.Settings(log, cacheBytes, workload),
                    meters));
            BackgroundTasks tasks = part(new BackgroundTasks());
            Sessions sessions = new Sessions(started.store());
            Duration silence = ConsumerSettings.sessionTimeout(client);
            tasks.every("frozen pods", Duration.ofSeconds(1), () -> sessions.evictFrozen(silence));
            KafkaStream.Parts kafka = log == null || !workload.ingests()
                    ? null
                    : new KafkaStream.Parts(
                            client,
                            log,
                            started.writer(),
                            started.offsets(),
                            started.watermarks().gaps());
            if (kafka != null && pushed) {
                PushedPartitions relaying = part(
                        new PushedPartitions(started.store(), project.sources().values(), kafka, meters));
                part(new BackgroundTasks()).repeat("relay", PushedPartitions.PATIENCE, relaying::sweep);
                pushedPartitions = relaying;
            } else if (kafka != null) {
                stream.start(project.topicPattern(), kafka);
                part(stream::stop);
                Watchdog watching = new Watchdog(
                        patience, stream::oldestWork, () -> stream.isInOutage() || sessions.isHoldingUpWriters());
                watchdog = watching;
                tasks.every("partitions", Duration.ofSeconds(2), stream::patrol);
                tasks.every("liveness", Watchdog.PAUSE, watching::look);
            }
            services = started;
        } catch (RuntimeException e) {
            stopServices();
            throw e;
        }
    }

    private <T extends AutoCloseable> T part(T closeable) {
        parts.push(closeable);
        return closeable;
    }

    public Workload workload() {
        return workload;
    }

    /** Three tenths of the heap, unless it is set. Ingest and training sets need the rest. */
    static long cacheBytes(@Nullable String megabytes) {
        long heap = Runtime.getRuntime().maxMemory();
        if (megabytes == null || megabytes.isBlank()) {
            return heap * 3 / 10;
        }
        if (!megabytes.strip().matches("\\d{1,9}") || Long.parseLong(megabytes.strip()) << 20 > heap / 2) {
            throw UserError.invalidSetting(
                    "STICHTAG_CACHE_MB as a whole number up to " + (heap >> 21) + ", which is half the heap",
                    UserError.quote(megabytes),
                    "Correct it, or raise -Xmx in STICHTAG_JAVA_OPTS.");
        }
        return Long.parseLong(megabytes.strip()) << 20;
    }

    /** {@code KAFKA_SASL_MECHANISM} in the environment is {@code sasl.mechanism} for the client, and so on. */
    private Map<String, Object> kafkaClient() {
        Set<String> known = ConsumerConfig.configNames();
        Map<String, Object> client = new HashMap<>();
        for (String name : known) {
            // As it was written, since a password may look like an expression.
            String value = Expressions.withoutExpansion(
                    () -> config.getConfigValue("kafka." + name).getValue());
            if (value != null && !value.isEmpty()) {
                client.put(name, value);
            }
        }
        return client;
    }

    /** Owns the built-in store, and keeps it running until shutdown. */
    public DatabaseUrl supervise(LocalPostgres postgres) {
        own(postgres);
        own(new BackgroundTasks()).every("the built-in PostgreSQL", Duration.ofSeconds(1), postgres::keepRunning);
        return DatabaseUrl.parse(postgres.url(), "the local store");
    }

    /** Closes the thing at shutdown, before all that was owned earlier. */
    public <T extends AutoCloseable> T own(T closeable) {
        owned.push(closeable);
        return closeable;
    }

    public Services services() {
        Services current = services;
        if (current == null) {
            throw UserError.unavailable(
                    "starting", "a service that is ready", "one that is starting or stopping", "Try again shortly.");
        }
        return current;
    }

    /** Null unless another consumer pushes Kafka's records. */
    public @Nullable PushedPartitions pushedPartitions() {
        return pushedPartitions;
    }

    public boolean isStarted() {
        return services != null;
    }

    /** Why consumption has stopped for good, or null. */
    public @Nullable Throwable halt() {
        return stream.halt();
    }

    /** Whether consumption stands still, with no outage to explain it. */
    public boolean isWedged() {
        Watchdog current = watchdog;
        return current != null && current.isWedged();
    }

    void onShutdown(@Observes ShutdownEvent event) {
        stop();
    }

    public synchronized void stop() {
        close(owned);
        stopServices();
    }

    private void stopServices() {
        services = null;
        pushedPartitions = null;
        watchdog = null;
        close(parts);
    }

    private static void close(Deque<AutoCloseable> all) {
        for (AutoCloseable next; (next = all.poll()) != null; ) {
            try {
                next.close();
            } catch (Exception e) {
                LOG.warn("A part did not stop cleanly", e);
            }
        }
    }
}
