package dev.stichtag.api;

import dev.stichtag.pod.Host;
import dev.stichtag.pod.Pod;
import jakarta.inject.Singleton;
import java.time.Duration;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Liveness;
import org.eclipse.microprofile.health.Readiness;
import org.eclipse.microprofile.health.Startup;

/** The three probes. No outage of Kafka or the store fails liveness, since a restart would not end it. */
@Singleton
public class Probes {
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Host host;

    Probes(Host host) {
        this.host = host;
    }

    @jakarta.enterprise.inject.Produces
    @Liveness
    HealthCheck pipeline() {
        return () -> HealthCheckResponse.named("pipeline")
                .status(host.halt() == null)
                .build();
    }

    @jakarta.enterprise.inject.Produces
    @Startup
    HealthCheck started() {
        return () ->
                HealthCheckResponse.named("project").status(host.isStarted()).build();
    }

    @jakarta.enterprise.inject.Produces
    @Readiness
    HealthCheck ready() {
        return () -> HealthCheckResponse.named("store")
                .status(host.isStarted() && canAnswer(host.pod()))
                .build();
    }

    private static boolean canAnswer(Pod pod) {
        return pod.definitions().servingOrNull() != null
                && pod.store()
                        .ask("SELECT 1")
                        .map(rows -> true)
                        .ifNoItem()
                        .after(PATIENCE)
                        .recoverWithItem(false)
                        .onFailure()
                        .recoverWithItem(false)
                        .await()
                        .indefinitely();
    }
}
