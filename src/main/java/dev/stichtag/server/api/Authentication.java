package dev.stichtag.server.api;

import static java.util.Objects.requireNonNull;

import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.access.Access;
import dev.stichtag.server.access.Caller;
import dev.stichtag.store.Workers;
import dev.stichtag.value.UserError;
import io.quarkus.scheduler.Scheduled;
import io.quarkus.security.AuthenticationFailedException;
import io.quarkus.security.identity.IdentityProviderManager;
import io.quarkus.security.identity.SecurityIdentity;
import io.quarkus.security.runtime.QuarkusPrincipal;
import io.quarkus.security.runtime.QuarkusSecurityIdentity;
import io.quarkus.vertx.http.runtime.security.ChallengeData;
import io.quarkus.vertx.http.runtime.security.HttpAuthenticationMechanism;
import io.quarkus.vertx.http.runtime.security.HttpSecurityPolicy.CheckResult;
import io.quarkus.vertx.http.security.HttpSecurity;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Tells Quarkus security who is calling. Each route names its roles with {@code @RolesAllowed}, and one that names none
 * needs an operator.
 */
@Singleton
public class Authentication implements HttpAuthenticationMechanism {
    static final String LIFECYCLE = "stichtag.lifecycle";

    private static final String CALLER = "stichtag.caller";
    private static final String BEARER = "Bearer ";

    private final Problems problems;
    private final Lifecycle lifecycle;
    private final OriginCheck origins = new OriginCheck();

    /** Read here, since the port is open before {@code serve} could hand anything over. */
    private volatile Access access = Access.fromEnvironment();

    Authentication(Problems problems, Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
        this.problems = problems;
    }

    static Caller caller(RoutingContext context) {
        return requireNonNull(context.get(CALLER));
    }

    /** For tests, which cannot change the environment of a service that runs in their own process. */
    void use(Access other) {
        access = other;
    }

    @Scheduled(every = "5s", concurrentExecution = Scheduled.ConcurrentExecution.SKIP)
    void refreshKeys() {
        access.refresh();
    }

    /** Every path needs a caller, but for the probes, the OpenAPI document and the console's files, which hold no data. */
    void protect(@Observes HttpSecurity security) {
        security.path("/*").authenticated();
        security.path(
                        "/",
                        "/index.html",
                        "/console/*",
                        "/q/openapi",
                        "/q/openapi.json",
                        "/q/openapi.yaml",
                        "/q/health",
                        "/q/health/live",
                        "/q/health/ready",
                        "/q/health/started")
                .methods("GET", "HEAD")
                .permit();
        security.path("/q/metrics", "/q/metrics/*")
                .policy((context, identity, request) -> access.areMetricsOpen()
                        ? CheckResult.permit()
                        : identity.map(known -> known.hasRole("monitor") ? CheckResult.PERMIT : CheckResult.DENY));
    }

    @Override
    public Uni<SecurityIdentity> authenticate(RoutingContext context, IdentityProviderManager providers) {
        return Uni.createFrom()
                .deferred(() -> findCaller(context))
                .map(caller -> {
                    lifecycle.workload().require(context.normalizedPath());
                    context.put(CALLER, caller)
                            .put(LIFECYCLE, lifecycle)
                            .response()
                            .putHeader("Cache-Control", "no-store");
                    return (SecurityIdentity) QuarkusSecurityIdentity.builder()
                            .setPrincipal(new QuarkusPrincipal(caller.name()))
                            .addRoles(roles(caller))
                            .build();
                })
                .onFailure(UserError.class)
                .transform(refusal -> {
                    problems.refuse(context, refusal);
                    return new AuthenticationFailedException();
                });
    }

    private static Set<String> roles(Caller caller) {
        Set<String> roles = new HashSet<>(caller.allowed());
        if (caller.rights().namesData()) {
            roles.add(DataAccess.ROLE);
        }
        return roles;
    }

    private Uni<Caller> findCaller(RoutingContext context) {
        Access current = access;
        if (!current.isSetUp()) {
            origins.refuseOtherSites(context.request());
            return Uni.createFrom().item(Caller.ANONYMOUS);
        }
        List<String> headers = context.request().headers().getAll("Authorization");
        if (headers.size() != 1 || !headers.get(0).regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            throw Access.unauthenticated(headers.isEmpty() ? "none" : "another kind of Authorization header");
        }
        String bearer = headers.get(0).substring(BEARER.length()).strip();
        Caller known = current.withKey(bearer);
        return known != null
                ? Uni.createFrom().item(known)
                : Workers.onCallersEventLoop(Uni.createFrom()
                        .item(() -> current.withToken(bearer))
                        .runSubscriptionOn(Infrastructure.getDefaultWorkerPool()));
    }

    /** Quarkus asks only if {@link #authenticate} has not answered, and a refusal there always does. */
    @Override
    public Uni<ChallengeData> getChallenge(RoutingContext context) {
        return Uni.createFrom().item(new ChallengeData(401));
    }
}
