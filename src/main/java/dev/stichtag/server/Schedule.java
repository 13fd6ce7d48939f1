package dev.stichtag.server;

import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.HistoryViews;
import dev.stichtag.feature.window.WindowCloser;
import dev.stichtag.history.erasure.Eraser;
import dev.stichtag.history.erasure.RetentionJob;
import dev.stichtag.history.index.Sealer;
import dev.stichtag.ingest.Backfill;
import dev.stichtag.ingest.capture.CapturedSource;
import dev.stichtag.ingest.poll.Pollers;
import dev.stichtag.project.Source;
import dev.stichtag.store.Leases;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jboss.logging.Logger;

/** What a pod does in the background, how often, and under which lease. */
record Schedule(
        Services services,
        BackgroundTasks tasks,
        Backfill backfill,
        WindowCloser closer,
        Pollers pollers,
        Map<String, CapturedSource> captures,
        Gauges gauges) {
    /** A project that is built sooner is in force before the pod is ready. */
    private static final Duration BUILD_BEFORE_READY = Duration.ofSeconds(10);

    void start(Workload workload) {
        CountDownLatch inForce = new CountDownLatch(1);
        tasks.repeat("definitions", Duration.ofSeconds(30), () -> {
            services.definitions().keep();
            if (!services.definitions().build()) {
                return true;
            }
            if (inForce.getCount() > 0) {
                services.quarantineReplay().releaseUnderNewContracts();
                inForce.countDown();
            }
            return false;
        });
        if (workload.ingests()) {
            startIngest(inForce);
        }
        services.search().tasks().forEach(task -> tasks.repeat(task.name(), task.pause(), task.step()));
        startErasure(workload);
        tasks.every("gauges", Duration.ofSeconds(2), gauges::refresh);
        awaitBuild(inForce);
    }

    private void startIngest(CountDownLatch inForce) {
        Leases leases = new Leases(services.store());
        Collection<Source> sources = services.project().sources().values();
        tasks.every("releases", Duration.ofSeconds(2), () -> {
            if (inForce.getCount() == 0) {
                services.quarantineReplay().releaseUnderNewContracts();
            }
        });
        tasks.repeat(
                "backfill",
                Duration.ofSeconds(1),
                () -> !backfill.isDone() && leases.hold("backfill") && backfill.step());
        tasks.every("watermarks", Duration.ofMillis(500), () -> {
            if (leases.hold("watermarks")) {
                sources.forEach(services.watermarks()::advance);
            }
        });

        AtomicBoolean viewsInstalled = new AtomicBoolean();
        tasks.every("history views", Duration.ofMillis(200), () -> {
            if (inForce.getCount() == 0 && !viewsInstalled.get()) {
                HistoryViews.install(services.store(), services.project(), services.catalog());
                viewsInstalled.set(true);
            }
        });
        Sealer sealer = new Sealer(services.store());
        tasks.every("upkeep", Duration.ofSeconds(3), () -> {
            if (leases.hold("upkeep")) {
                sealer.sealDue();
                sources.forEach(services.watermarks()::pruneMarkers);
            }
        });
        Definitions definitions = services.definitions();
        tasks.repeat(
                "windows",
                Duration.ofSeconds(1),
                () -> definitions.servingOrNull() != null
                        && leases.hold(WindowCloser.lease(definitions.serving().id()))
                        && closer.catchUp(definitions.serving()));

        for (Source source : sources) {
            if (source.polling() != null) {
                tasks.repeat("polling " + source.name(), source.polling().pause(), () -> pollers.poll(source));
            }
        }
        captures.forEach((name, capture) -> tasks.every("capture " + name, Duration.ofMillis(500), capture::watch));
    }

    private void startErasure(Workload workload) {
        ErasureServices erasure = services.erasure();
        Leases leases = new Leases(services.store());
        String projectLease = ErasureServices.leaseOf(services.project(), services.catalog());
        tasks.every("project", Duration.ofSeconds(1), () -> {
            leases.hold(projectLease);
            // An idle pod, too, must learn that its cache holds erased values.
            services.evaluator().newest();
        });
        if (!workload.ingests()) {
            return;
        }
        tasks.repeat("erasures", Duration.ofMillis(500), new Eraser(erasure.parts())::step);
        tasks.every("erased decisions", Duration.ofSeconds(2), erasure.decisions()::checkMarked);
        RetentionJob retention = new RetentionJob(erasure.parts());
        tasks.repeat(
                "retention",
                Duration.ofSeconds(1),
                () -> (services.project().retention().isEmpty() || leases.hold("retention"))
                        && retention.step(Instant.now()));
    }

    private static void awaitBuild(CountDownLatch inForce) {
        try {
            if (!inForce.await(BUILD_BEFORE_READY.toMillis(), TimeUnit.MILLISECONDS)) {
                Logger.getLogger(Services.class)
                        .info(
                                "Building the project's views from history. Until that is done, the definitions before them answer.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
