package dev.stichtag.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.stichtag.harness.Jvms;
import dev.stichtag.store.embedded.LocalServerFailure;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StackTest {
    private static final String TOPIC = "bank.public.payments";
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    @TempDir
    Path work;

    @Test
    void sourceChangesReachTheirTopicAcrossKillsOfConnectorAndBroker() throws Exception {
        List<ProcessHandle> processes;
        try (Stack stack = Stack.start(work)) {
            execute(stack, "create table payments (id int primary key, memo text default 'none')");
            execute(stack, "insert into payments values (1, 'first')");
            LocalConnector connector = stack.startConnector(Map.of());
            execute(stack, "insert into payments values (2, null)");
            awaitChanges(stack, "r 1 first", "c 2 null");

            connector.kill();
            execute(stack, "insert into payments values (3, 'unwatched')");
            stack.kafka().restart();
            connector.restart();
            execute(stack, "truncate payments");
            awaitChanges(stack, "r 1 first", "c 2 null", "c 3 unwatched", "t");
            processes = processesOf(ProcessHandle.current());
        }
        awaitGone(processes);
    }

    @Test
    void refusedConnectorIsExplainedAndAKilledOwnerLeavesNoProcess() throws Exception {
        Process owner = Jvms.java(
                        "-Dstichtag.home=" + System.getProperty("stichtag.home"),
                        "-Dstichtag.stack=local",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Owner.class.getName(),
                        work.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        List<ProcessHandle> processes;
        try {
            assertThat(owner.inputReader(StandardCharsets.UTF_8).readLine())
                    .contains("Kafka Connect ended", "connect.log", "password");
            processes = processesOf(owner.toHandle());
        } finally {
            owner.destroyForcibly();
        }
        awaitGone(processes);
    }

    /** A process that starts a stack, prints on one line why a connector was refused, and then waits. */
    static final class Owner {
        public static void main(String[] arguments) throws IOException {
            try (TestStack stack = TestStack.start(Path.of(arguments[0]))) {
                try {
                    stack.startConnector(Map.of("database.password", "wrong"));
                    System.out.println("accepted");
                } catch (LocalServerFailure e) {
                    System.out.println(e.getMessage().replace('\n', ' '));
                }
                System.in.read();
            }
        }
    }

    /** The stack's processes: those that name the work folder, and the source, which is nobody's child. */
    private List<ProcessHandle> processesOf(ProcessHandle owner) throws IOException {
        List<ProcessHandle> processes = new ArrayList<>(owner.descendants()
                .filter(process -> process.info().commandLine().orElse("").contains(work.toString()))
                .toList());
        String source = Files.readAllLines(work.resolve("source/cluster/postmaster.pid"))
                .get(0);
        processes.add(ProcessHandle.of(Long.parseLong(source)).orElseThrow());
        assertThat(processes).hasSizeGreaterThan(2);
        return processes;
    }

    /** An ended process has no command line, even while nobody has collected its exit status. */
    private static void awaitGone(List<ProcessHandle> processes) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(processes)
                        .allMatch(process -> process.info().commandLine().isEmpty()));
    }

    private static void execute(Stack stack, String sql) throws SQLException {
        try (Connection connection = stack.source();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static void awaitChanges(Stack stack, String... expected) {
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", stack.bootstrapServers(), "auto.offset.reset", "earliest"),
                new StringDeserializer(),
                new StringDeserializer())) {
            await().atMost(PATIENCE).until(() -> consumer.partitionsFor(TOPIC).size() == 3);
            consumer.assign(
                    List.of(new TopicPartition(TOPIC, 0), new TopicPartition(TOPIC, 1), new TopicPartition(TOPIC, 2)));
            List<String> seen = new ArrayList<>();
            await().atMost(PATIENCE).untilAsserted(() -> {
                for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(100))) {
                    JsonNode change =
                            new ObjectMapper().readTree(record.value()).path("payload");
                    JsonNode row = change.path("after");
                    seen.add((change.path("op").asText() + " " + row.path("id").asText() + " "
                                    + row.path("memo").asText())
                            .strip());
                }
                assertThat(seen).contains(expected);
            });
        }
    }
}
