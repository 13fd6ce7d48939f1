package dev.stichtag.cli.demo;

import dev.stichtag.store.embedded.LocalServerFailure;
import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/** One Kafka node on loopback, which is both broker and controller. Its topics and its log are in one folder. */
public final class LocalKafka implements AutoCloseable {
    private static final String HOST = "127.0.0.1";
    private static final int CONNECT_TIMEOUT_MILLIS = 1_000;

    private final ChildJvm jvm;
    private final int port;

    private LocalKafka(ChildJvm jvm, int port) {
        this.jvm = jvm;
        this.port = port;
    }

    /**
     * Returns once the broker takes connections.
     *
     * @throws LocalServerFailure if it cannot be started
     */
    public static LocalKafka start(Path folder) {
        LocalKafka kafka = launch(folder, Map.of());
        kafka.awaitReady();
        return kafka;
    }

    /** @param further broker settings. Listeners are added to the plain one; any other setting outranks ours */
    static LocalKafka launch(Path folder, Map<String, String> further) {
        Path data = folder.resolve("data").toAbsolutePath();
        Path identity = data.resolve("meta.properties");
        if (!Files.exists(identity)) {
            // This is all the formatting that a node with a fixed quorum needs, and saves starting a JVM for it.
            ChildJvm.writeSettings(
                    identity,
                    Map.of(
                            "version",
                            "1",
                            "node.id",
                            "1",
                            "cluster.id",
                            Uuid.randomUuid().toString(),
                            "directory.id",
                            Uuid.randomUuid().toString()));
        }
        int port = LoopbackPorts.next();
        Map<String, String> all = settings(data, port, LoopbackPorts.next());
        further.forEach((name, value) ->
                all.merge(name, value, (ours, theirs) -> name.endsWith("listeners") ? ours + "," + theirs : theirs));
        Path settings = ChildJvm.writeSettings(folder.resolve("server.properties"), all);
        ChildJvm jvm = new ChildJvm(
                "Kafka",
                folder.resolve("kafka.log"),
                List.of(
                        "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime=info",
                        "kafka.Kafka",
                        settings.toString()));
        jvm.launch();
        return new LocalKafka(jvm, port);
    }

    private static Map<String, String> settings(Path data, int port, int controllerPort) {
        String broker = "PLAINTEXT://" + HOST + ":" + port;
        Map<String, String> settings = new HashMap<>();
        settings.put("process.roles", "broker,controller");
        settings.put("node.id", "1");
        settings.put("log.dirs", data.toString());
        settings.put("listeners", broker + ",CONTROLLER://" + HOST + ":" + controllerPort);
        settings.put("advertised.listeners", broker);
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("controller.quorum.voters", "1@" + HOST + ":" + controllerPort);
        // A consumer that asks first would otherwise create a table's topic, with the wrong number of partitions.
        settings.put("auto.create.topics.enable", "false");
        settings.put("offsets.topic.num.partitions", "1");
        settings.put("offsets.topic.replication.factor", "1");
        settings.put("transaction.state.log.num.partitions", "1");
        settings.put("transaction.state.log.replication.factor", "1");
        settings.put("transaction.state.log.min.isr", "1");
        settings.put("group.initial.rebalance.delay.ms", "0");
        settings.put("group.min.session.timeout.ms", "1000");
        // A restarted broker waits for its old session to expire.
        settings.put("broker.heartbeat.interval.ms", "250");
        settings.put("broker.session.timeout.ms", "4000");
        settings.put("log.cleaner.dedupe.buffer.size", Integer.toString(4 << 20));
        return settings;
    }

    void awaitReady() {
        jvm.await("take connections", this::isListening);
    }

    /** The broker opens this port last, when it has joined the cluster and recovered its topics. */
    private boolean isListening() {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(HOST, port), CONNECT_TIMEOUT_MILLIS);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    public String bootstrapServers() {
        return HOST + ":" + port;
    }

    /** Ends the broker as {@code kill -9} does. */
    public void kill() {
        jvm.kill();
    }

    /** Kills the broker if it runs, and starts it at the same address with the same topics. */
    public void restart() {
        jvm.launch();
        awaitReady();
    }

    /** Kills the broker. An orderly shutdown takes seconds, and a restart recovers the topics without one. */
    @Override
    public void close() {
        jvm.kill();
    }
}
