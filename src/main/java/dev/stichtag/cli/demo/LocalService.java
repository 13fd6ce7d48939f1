package dev.stichtag.cli.demo;

import dev.stichtag.cli.client.Client;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** {@code stichtag serve} as a child process of this one, from the same distribution. */
public final class LocalService implements AutoCloseable {
    /** A JVM's options for a quick start beside other servers on a small computer. */
    public static final String QUICK_START = String.join(
            " ",
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmn32m",
            // All classes are the distribution's own.
            "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote",
            // Or the compiler reads the container's memory limit after each method.
            "-XX:-UseDynamicNumberOfCompilerThreads",
            // The table starts too small for the names in 10,000 classes.
            "-XX:+UnlockExperimentalVMOptions -XX:SymbolTableSize=262144",
            // Or Java 17 notes for each class which jars have used it.
            "-Djava.security.manager=disallow");

    private final ChildJvm jvm;
    private final String url;

    private LocalService(ChildJvm jvm, int port) {
        this.jvm = jvm;
        url = "http://127.0.0.1:" + port;
    }

    /**
     * Starts the service, without waiting for it.
     *
     * @param environment the store's and Kafka's addresses, and any other settings
     */
    public static LocalService launch(
            Path project, int port, Map<String, String> environment, Path log, String... options) {
        List<String> arguments =
                new ArrayList<>(List.of("serve", "--project", project.toString(), "--port", Integer.toString(port)));
        arguments.addAll(List.of(options));
        LocalService service = new LocalService(ChildJvm.service(log, arguments, environment), port);
        service.jvm.launch();
        return service;
    }

    public LocalService awaitReady() {
        Client client = new Client(url);
        jvm.await("answer", () -> {
            try {
                return !client.get("/q/health/ready").isNull();
            } catch (Client.Failure e) {
                return false;
            }
        });
        return this;
    }

    public String url() {
        return url;
    }

    /** Sends a signal by its name, such as {@code STOP}, and does not wait for its effect. */
    public void signal(String signal) {
        jvm.signal(signal);
    }

    public boolean isRunning() {
        return jvm.isRunning();
    }

    /** Ends it with SIGKILL, which loses nothing. */
    @Override
    public void close() {
        jvm.kill();
    }
}
