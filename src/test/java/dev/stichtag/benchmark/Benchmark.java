package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.change.Json;
import dev.stichtag.client.Client;
import dev.stichtag.demo.LocalKafka;
import dev.stichtag.demo.LocalService;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.LocalPostgres;
import dev.stichtag.store.LoopbackPorts;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.net.http.HttpRequest;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Measures the packaged service on a real broker and a durable store, and checks its answers before it reports. It is
 * no part of the tests: {@code docs/performance.md} has its command.
 */
class Benchmark {
    private static final int CHANGES = Integer.getInteger("stichtag.changes", 1_000_000);
    private static final int ACCOUNTS = 10_000;
    private static final int READS = 2000;
    private static final String TOPIC = "bank.public.payments";

    @TempDir
    Path folder;

    private final long[] settledCents = new long[ACCOUNTS];

    @Test
    void measure() throws Exception {
        ProjectFolder project = ProjectFolder.bank(folder.resolve("project"));
        Files.delete(project.path().resolve("features/account_activity.yaml"));
        try (LocalKafka kafka = LocalKafka.start(folder.resolve("kafka"));
                LocalPostgres store = LocalPostgres.start(folder.resolve("store"), Map.of())) {
            produce(kafka.bootstrapServers());
            try (LocalService service = LocalService.launch(
                            project.path(),
                            LoopbackPorts.next(),
                            Map.of(
                                    "STICHTAG_STORE_URL",
                                    store.url(),
                                    "KAFKA_BOOTSTRAP_SERVERS",
                                    kafka.bootstrapServers(),
                                    "STICHTAG_JAVA_OPTS",
                                    System.getProperty("stichtag.options", "")),
                            folder.resolve("service.log"))
                    .awaitReady()) {
                Client client = new Client(service.url());
                drain(store, client);
                reads(client);
                trainingSet(client);
                fullQuarantine(client);
            }
            bareInsert(store);
        }
    }

    /** 70% inserts, 25% updates and 5% deletes, a millisecond apart. */
    private void produce(String servers) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", servers, "linger.ms", "50", "batch.size", "500000");
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers));
                KafkaProducer<String, String> producer =
                        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            admin.createTopics(List.of(new NewTopic(TOPIC, 3, (short) 1))).all().get();
            Random random = new Random(1);
            List<long[]> alive = new ArrayList<>();
            for (int n = 1; n <= CHANGES; n++) {
                int choice = alive.isEmpty() ? 0 : random.nextInt(100);
                int index = choice < 70 ? alive.size() : random.nextInt(alive.size());
                if (choice < 70) {
                    alive.add(new long[] {n, random.nextInt(ACCOUNTS), 1 + random.nextInt(100_000), 0});
                }
                long[] row = alive.get(index);
                settledCents[(int) row[1]] -= row[2] * row[3];
                row[3] = choice >= 70 && choice < 95 ? 1 : 0;
                settledCents[(int) row[1]] += row[2] * row[3];
                if (choice >= 95) {
                    alive.set(index, alive.get(alive.size() - 1));
                    alive.remove(alive.size() - 1);
                }
                Event event =
                        change(n, choice < 70 ? "c" : choice < 95 ? "u" : "d", row[0], row[1], row[2], row[3] == 1);
                producer.send(new ProducerRecord<>(TOPIC, Json.write(event.key()), Json.write(event.envelope())));
            }
        }
    }

    private static Event change(long n, String op, long id, long account, long cents, boolean settled) {
        Event event = op.equals("d")
                ? Event.delete("payments", 0, id)
                : Event.payment(
                                op,
                                0,
                                id,
                                account,
                                BigDecimal.valueOf(cents, 2).toPlainString(),
                                settled ? "settled" : "pending")
                        .with("counterparty", "shop-" + id % 500)
                        .with("memo", "payment " + id)
                        .with("booked_at", Event.START.plusMillis(id).plusNanos(1000));
        return event.committed(Event.START.plusMillis(n))
                .atPosition(26_000_000 + 170 * n)
                .inTransaction(700 + n);
    }

    private void drain(LocalPostgres store, Client client) {
        await().atMost(Duration.ofMinutes(10))
                .pollInterval(Duration.ofMillis(500))
                .until(() -> Stores.query(store.url(), "SELECT sum(next_offset) FROM stichtag.kafka_offset")
                        .contains(Integer.toString(CHANGES)));
        for (int account = 0; account < ACCOUNTS; account += 37) {
            assertThat(client.get("/v1/features/account/" + account)
                            .get("values")
                            .get("balance")
                            .text())
                    .isEqualTo(BigDecimal.valueOf(settledCents[account], 2).toPlainString());
        }
        // From the first stored batch to the last, without the changes of the first.
        String[] figures = Stores.query(store.url(), """
                SELECT count(*), count(*) FILTER (WHERE stored_us > first_us) * 1000000 / (max(stored_us) - min(stored_us)), pg_database_size(current_database()) / count(*)
                FROM (SELECT stored_us, min(stored_us) OVER () AS first_us FROM stichtag.history h JOIN stichtag.batch b ON b.id = h.batch_id) s""").get(0).split("\\|");
        assertThat(figures[0]).isEqualTo(Integer.toString(CHANGES));
        report("drain from Kafka, changes/s", figures[1]);
        report("store, bytes per change", figures[2]);
    }

    private static void reads(Client client) {
        int busy = CHANGES / 5;
        push(client, CHANGES, busy, n -> change(n, "c", n, ACCOUNTS, 100, true));
        String past = "as_of=" + Event.START.plusMillis(CHANGES / 2);
        String sums = "?features=balance,payments";
        assertThat(client.get("/v1/features/account/" + ACCOUNTS + sums)
                        .get("values")
                        .get("payments")
                        .number())
                .isEqualTo(busy);
        Map<String, IntFunction<String>> reads = new LinkedHashMap<>();
        reads.put("warm-up", n -> (n % 2 == 0 ? n + "?" + past : ACCOUNTS + sums));
        reads.put("the view, latest", n -> Integer.toString(n * 31 % ACCOUNTS));
        reads.put("the view, as of the past", n -> n * 37 % ACCOUNTS + "?" + past);
        reads.put("sum and count, about " + CHANGES / ACCOUNTS + " changes", n -> n * 41 % ACCOUNTS + sums);
        reads.put(
                "sum and count, " + busy + " changes",
                n -> ACCOUNTS + sums + "&as_of=" + Event.START.plusMillis(CHANGES + (long) n * busy / READS));
        reads.forEach((name, path) -> read(client, name, path));
    }

    private static void read(Client client, String name, IntFunction<String> path) {
        long[] nanos = IntStream.range(0, READS)
                .mapToLong(n -> {
                    long started = System.nanoTime();
                    client.get("/v1/features/account/" + path.apply(n));
                    return System.nanoTime() - started;
                })
                .sorted()
                .toArray();
        report(
                "read " + name + ", ms",
                String.format(
                        Locale.ROOT, "median %.2f, p99 %.2f", nanos[READS / 2] / 1e6, nanos[READS * 99 / 100] / 1e6));
    }

    /** Returns records per second. */
    private static long push(Client client, long after, int count, java.util.function.LongFunction<Event> event) {
        long started = System.nanoTime();
        IntStream.range(0, count / 10_000)
                .parallel()
                .mapToLong(part -> after + 1 + part * 10_000L)
                .forEach(from -> client.push(LongStream.range(from, from + 10_000)
                        .mapToObj(n -> event.apply(n).toString())
                        .collect(Collectors.joining("\n"))
                        .getBytes(StandardCharsets.UTF_8)));
        return count * 1_000_000_000L / (System.nanoTime() - started);
    }

    /** A migration has broken the very table that is written and read. */
    private static void fullQuarantine(Client client) {
        java.util.function.LongFunction<Event> good = n -> change(n, "c", n, n % ACCOUNTS, 100, true);
        report("push over HTTP, changes/s", push(client, 2L * CHANGES, 50_000, good));
        report(
                "push into the quarantine, records/s",
                push(client, 3L * CHANGES, CHANGES, n -> good.apply(n).without("memo")));
        assertThat(client.get("/v1/status").get("quarantined").number()).isEqualTo(CHANGES);
        read(client, "the view, with that quarantine", n -> Integer.toString(n * 31 % ACCOUNTS));
        report("push over HTTP with that quarantine, changes/s", push(client, 5L * CHANGES, 50_000, good));
    }

    private static void trainingSet(Client client) throws IOException {
        int count = CHANGES / 50;
        Random random = new Random(2);
        String labels = IntStream.range(0, count)
                .mapToObj(n -> random.nextInt(ACCOUNTS) + "," + Event.START.plusMillis(random.nextInt(CHANGES)))
                .collect(Collectors.joining("\n", "account_id,time\n", ""));
        long started = System.nanoTime();
        try (InputStream set = client.open(
                "/v1/training-sets?features=account", "text/csv", HttpRequest.BodyPublishers.ofString(labels))) {
            assertThat(new String(set.readAllBytes(), StandardCharsets.UTF_8)).hasLineCount(count + 1);
        }
        report("training set, labels/s", count * 1_000_000_000L / (System.nanoTime() - started));
    }

    private static void bareInsert(LocalPostgres store) throws SQLException {
        Stores.execute(
                store.url(),
                "CHECKPOINT; CREATE TABLE bare (id bigint PRIMARY KEY, account bigint, amount numeric, memo text); CREATE INDEX ON bare (account, id)");
        int rows = CHANGES / 2;
        long started = System.nanoTime();
        try (Connection connection = Stores.connect(store.url());
                PreparedStatement insert = connection.prepareStatement(
                        "INSERT INTO bare SELECT * FROM unnest(?::bigint[], ?::bigint[], ?::text[]::numeric[], ?::text[]) ON CONFLICT DO NOTHING")) {
            for (long from = 0; from < rows; from += 5000) {
                long[] ids = LongStream.range(from, from + 5000).toArray();
                insert.setObject(1, ids);
                insert.setObject(
                        2, LongStream.of(ids).map(id -> id * 7919 % ACCOUNTS).toArray());
                insert.setObject(
                        3, LongStream.of(ids).mapToObj(id -> id % 1000 + ".50").toArray(String[]::new));
                insert.setObject(
                        4, LongStream.of(ids).mapToObj(id -> "payment " + id).toArray(String[]::new));
                insert.execute();
            }
        }
        report("bare INSERT … unnest, rows/s", rows * 1_000_000_000L / (System.nanoTime() - started));
    }

    private static void report(String what, Object figure) {
        System.out.printf(Locale.ROOT, "benchmark: %-50s %s%n", what, figure);
    }
}
