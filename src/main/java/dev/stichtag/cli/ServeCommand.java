package dev.stichtag.cli;

import dev.stichtag.project.Project;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.server.Workload;
import dev.stichtag.server.access.Access;
import dev.stichtag.server.api.OriginCheck;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.util.ExceptionUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        header = "Run the service.",
        description = {
            "With STICHTAG_STORE_URL it uses that PostgreSQL, and otherwise starts its own.",
            "It reads the log of a source with 'capture: log'. With KAFKA_BOOTSTRAP_SERVERS it consumes the others' topics. It always takes changes over HTTP.",
            "With STICHTAG_API_KEYS, STICHTAG_API_KEYS_FILE or STICHTAG_OIDC_ISSUER, callers must authenticate."
        },
        footer = "%nExample:%n  stichtag serve --project examples/bank")
final class ServeCommand implements Callable<Integer> {
    private static final String LOG_FORMAT = "STICHTAG_LOG_FORMAT";

    @Mixin
    private ProjectOption.WithData place = new ProjectOption.WithData();

    @Option(names = "--port", paramLabel = "N", defaultValue = "8080", description = "Default: 8080.")
    private int port;

    @Option(
            names = "--host",
            paramLabel = "ADDRESS",
            defaultValue = "127.0.0.1",
            description = "The address to listen on. Default: 127.0.0.1. Any other needs authentication.")
    private String host;

    @Option(
            names = "--allow-unauthenticated",
            description =
                    "Listen beyond this computer without authentication. Anyone who reaches the port can then read and write.")
    private boolean allowUnauthenticated;

    @Option(
            names = "--only",
            paramLabel = "WORK",
            defaultValue = "all",
            description =
                    "serve: answer requests, and take no changes. ingest: take changes, and do the scheduled work. Default: all.")
    private Workload workload;

    @Override
    public Integer call() throws IOException {
        Mistakes mistakes = new Mistakes();
        Project project = place.read(mistakes);
        if (mistakes.count() > 0) {
            CheckCommand.checkTypes(project, mistakes);
            mistakes.throwIfAny();
        }
        Access access = Access.fromEnvironment();
        checkAddress(host, port, allowUnauthenticated || access.isSetUp());
        System.setProperty(OriginCheck.ANY_HOST, Boolean.toString(allowUnauthenticated));
        System.setProperty("quarkus.log.console.json.enabled", Boolean.toString(logsJson()));
        setUpTraces();
        System.setProperty("quarkus.http.host", host);
        System.setProperty("quarkus.http.port", Integer.toString(port));
        ServeApplication.prepare(new ServeApplication.Plan(
                project,
                mistakes.notes(),
                CommandStore.storeUrl(),
                place.dataDir(),
                !System.getenv().getOrDefault("KAFKA_BOOTSTRAP_SERVERS", "").isBlank(),
                workload,
                "http://" + host + ":" + port,
                access.toString()));
        AtomicInteger exitCode = new AtomicInteger();
        AtomicReference<@Nullable Throwable> failed = new AtomicReference<>();
        // With a handler, Quarkus itself says nothing of a failed start.
        Quarkus.run(ServeApplication.class, (code, failure) -> {
            exitCode.set(code);
            failed.set(failure);
        });
        Throwable failure = failed.get();
        if (failure != null) {
            String cause = String.valueOf(ExceptionUtil.getRootCause(failure).getMessage());
            throw UserError.invalid(
                    "start_failed",
                    "to start at " + host + ":" + port,
                    "this: " + Usage.withoutPasswords(cause.replaceAll("\\s+", " ")),
                    "Check that the port is free, and the variables that begin with OTEL_ or QUARKUS_.");
        }
        return exitCode.get();
    }

    /** Quarkus would send them to a default address. */
    private static void setUpTraces() {
        String endpoint =
                System.getenv().getOrDefault("OTEL_EXPORTER_OTLP_ENDPOINT", "").strip();
        if (!endpoint.isEmpty()) {
            System.setProperty("quarkus.otel.sdk.disabled", "false");
            System.setProperty("quarkus.otel.exporter.otlp.endpoint", endpoint);
            System.setProperty(
                    "quarkus.otel.exporter.otlp.protocol",
                    System.getenv().getOrDefault("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"));
        }
    }

    private static boolean logsJson() {
        String format = Words.lower(System.getenv().getOrDefault(LOG_FORMAT, "").strip());
        if (!List.of("", "text", "json").contains(format)) {
            throw UserError.invalidSetting(LOG_FORMAT + " as text or json", UserError.quote(format), "Correct it.");
        }
        return format.equals("json");
    }

    static void checkAddress(String host, int port, boolean beyondLoopback) {
        try (ServerSocket probe = new ServerSocket()) {
            InetAddress address = InetAddress.getByName(host);
            if (!address.isLoopbackAddress() && !beyondLoopback) {
                throw UserError.invalid(
                        "unauthenticated",
                        "a loopback address, since the service has no authentication",
                        UserError.quote(host),
                        "Set STICHTAG_API_KEYS or STICHTAG_OIDC_ISSUER. Or restrict the port by other means, and add --allow-unauthenticated.");
            }
            probe.setReuseAddress(true);
            probe.bind(new InetSocketAddress(address, port < 1 ? -1 : port));
        } catch (IOException | IllegalArgumentException e) {
            throw UserError.invalid(
                    "address_unusable",
                    "to listen on " + Words.printable(host) + ":" + port,
                    UserError.quote(String.valueOf(e.getMessage())),
                    "Choose another --port.");
        }
    }
}
