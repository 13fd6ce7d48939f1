package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.RecordedAnswer;
import dev.stichtag.harness.Stores;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.Observation;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Release 0.1.0 writes a large store, with a repair, an import, a quarantined change and frozen windows. It is upgraded,
 * with two kills on the way, beside a frozen pod of that release. Every answer must stay as it was.
 */
final class Upgrade {
    /** The property with the launcher of that release. */
    static final String RELEASE = "stichtag.release";

    private static final int BATCH = 10_000;
    private static final String FROZEN = """
            table: payments
            entity: account_id
            grace: 1m
            late: freeze
            features:
              volume: {value: sum(amount), time: booked_at, tumbling: 1d, read: closed, where: account_id < 100}
            """;

    private final Rig rig;
    private final Map<String, Object> answers = new LinkedHashMap<>();

    Upgrade(Rig rig) {
        this.rig = rig;
    }

    void measure() throws Exception {
        String store = rig.newDatabase();
        ProjectFolder project = rig.project("bank", Rig.Views.ALL_AND_INDEX).view("frozen", FROZEN);
        try (Rig.Service old = rig.launch(System.getProperty(RELEASE), project, store, Map.of())
                .awaitReady()) {
            fill(old);
            record(old);
            rig.figures.add("Upgrade, MB before", megabytes(store));
            assertThat(migrate(store, "no such line")).contains("all pods are stopped");
            signal(old, "STOP");
            Stores.query(
                    store,
                    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()");

            long started = System.nanoTime();
            assertThat(migrate(store, "% of history_")).contains("needs up to").doesNotContain("is upgraded");
            assertThat(migrate(store, "% of delta_")).doesNotContain("is upgraded");
            assertThat(migrate(store, "no such line")).contains("is upgraded");
            rig.figures.add("Upgrade, s", Figures.secondsSince(started));
            Stores.execute(store, "VACUUM");
            rig.figures.add("Upgrade, MB after", megabytes(store));

            signal(old, "CONT");
            answers.keySet()
                    .forEach(path -> assertThatThrownBy(() -> old.client().get(path))
                            .as(path)
                            .isInstanceOf(Client.Failure.class));
            assertThatThrownBy(() -> push(old, Stream.of(payment("c", 2 * Rig.CHANGES, 2L * Rig.CHANGES))))
                    .isInstanceOf(Client.Failure.class);
        }
        try (Rig.Service service =
                rig.launch(Rig.LAUNCHER, project, store, Map.of()).awaitReady()) {
            answers.forEach((path, answer) ->
                    RecordedAnswer.assertHolds(path, service.client().get(path).value(), answer));
            assertThat(push(service, Stream.of(payment("c", 1, 1), payment("c", 2 * Rig.CHANGES, 2L * Rig.CHANGES)))
                            .text())
                    .contains("\"applied\":1,\"duplicate\":1");
        }
        rig.drop(store);
    }

    private static Event payment(String op, int n, long id) {
        return Event.payment(op, n, id, id % Payments.ACCOUNTS, n % 1000 + ".25", n % 3 == 0 ? "pending" : "settled")
                .with("memo", "order " + id % 977)
                .committed(Payments.timeOf(n));
    }

    private static JsonValue push(Rig.Service service, Stream<?> events) {
        return service.client()
                .push(events.map(Object::toString)
                        .collect(Collectors.joining("\n"))
                        .getBytes(StandardCharsets.UTF_8));
    }

    private void fill(Rig.Service old) throws Exception {

        Path file = Files.writeString(
                rig.folder.resolve("history.csv"),
                "id,name,risk_tier,country,notes,valid_from\n900,Early,low,DE,,2025-01-01T00:00:00Z\n");
        run(old, "import", "customers", file.toString(), "--valid-from", "valid_from", "--valid-to", "none");
        for (int from = 0; from < Rig.CHANGES; from += BATCH) {
            push(
                    old,
                    IntStream.rangeClosed(from + 1, from + BATCH)
                            .filter(n -> n != 7)
                            .mapToObj(n -> n % 20 == 0
                                    ? Event.delete("payments", n, n - 19).committed(Payments.timeOf(n))
                                    : n % 4 == 0 ? payment("u", n, n - 2) : payment("c", n, n)));
        }
        assertThat(push(old, Stream.of(payment("c", Rig.CHANGES + 1, 3).with("status", null)))
                        .get("quarantined")
                        .number())
                .isEqualTo(1);
        old.client()
                .post(
                        "/v1/sources/bank/watermark",
                        Fields.of("through", Event.at(3 * 86_400).toString()));
        ask(old, "/v1/features/frozen/7?as_of=" + Event.at(86_400));
        push(old, Stream.of(payment("c", 7, 7)));
        push(old, Stream.of(repair()));
    }

    /** As reconciliation writes one. */
    private static String repair() {
        InputRecord record = new Observation(
                        "bank", "public.payments", Origin.REPAIR, Micros.of(Event.at(4 * 86_400)), null)
                .present(Map.of(
                        "id",
                        "5",
                        "account_id",
                        "5",
                        "counterparty",
                        "shop",
                        "amount",
                        "9.99",
                        "status",
                        "settled",
                        "memo",
                        "repaired",
                        "booked_at",
                        Event.START.toString()));
        return Json.write(Fields.of("topic", record.topic()).and("payload", Json.parse(record.value())));
    }

    private static void run(Rig.Service service, String... arguments) throws Exception {
        Process process = new ProcessBuilder(Stream.of(
                                List.of(System.getProperty(RELEASE)),
                                List.of(arguments),
                                List.of("--url", service.url()))
                        .flatMap(List::stream)
                        .toList())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(process.waitFor()).isZero();
    }

    /** Keeps an answer under its receipt. */
    private JsonValue ask(Rig.Service old, String path) {
        String plain = path.replaceFirst("as_of=[^&]*", "");
        String again = plain + (plain.endsWith("?") ? "" : plain.contains("?") ? "&" : "?") + "receipt="
                + old.client().get(path).get("receipt").text();
        JsonValue answer = old.client().get(again);
        answers.put(again, answer.value());
        return answer;
    }

    private void record(Rig.Service old) {
        await().atMost(Duration.ofMinutes(10))
                .pollInterval(Duration.ofSeconds(2))
                .ignoreExceptions()
                .until(() -> ask(old, "/v1/search/memos?q=repaired")
                                .get("hits")
                                .items()
                                .size()
                        == 1);
        Random random = new Random(1);
        for (int i = 0; i < 200; i++) {
            ask(
                    old,
                    "/v1/features/" + (i % 2 == 0 ? "account/" : "account_activity/")
                            + random.nextInt(Payments.ACCOUNTS) + "?as_of="
                            + Payments.timeOf(random.nextInt(Rig.CHANGES)));
        }
        assertThat(ask(old, "/v1/features/account/3").text()).contains("quarantined_changes");
        assertThat(ask(old, "/v1/features/account/5").text()).contains("repaired");
        assertThat(ask(old, "/v1/features/customer/900").text()).contains("reconstructed");
        assertThat(ask(old, "/v1/late-changes/frozen/volume")
                        .get("late_changes")
                        .items())
                .isNotEmpty();
        Stream.of(
                        "/v1/features/frozen/7?as_of=" + Event.at(86_400),
                        "/v1/features/account/2/balance/lineage",
                        "/v1/tables/payments/rows?limit=500",
                        "/v1/tables/payments/rows/1/history",
                        "/v1/tables/payments/rows/5/history",
                        "/v1/tables/customers/rows/900/history",
                        "/v1/sources/bank/transactions/4")
                .forEach(path -> ask(old, path));
    }

    /** Returns what it has printed. It is killed once that has a text. */
    private String migrate(String store, String killAt) throws Exception {
        Measured migration = Measured.start(
                rig.folder.resolve(rig.name("migrate") + ".log"),
                Map.of("STICHTAG_STORE_URL", store),
                List.of(Rig.LAUNCHER, "migrate"));
        await().atMost(Duration.ofHours(1))
                .until(() -> !migration.process().isAlive()
                        || Files.readString(migration.log()).contains(killAt));
        migration.process().destroyForcibly().waitFor();
        System.out.print(Files.readString(migration.log()));
        return Files.readString(migration.log());
    }

    private static void signal(Rig.Service service, String signal) throws Exception {
        assertThat(new ProcessBuilder(
                                "kill",
                                "-" + signal,
                                Long.toString(service.process().process().pid()))
                        .start()
                        .waitFor())
                .isZero();
    }

    private static double megabytes(String store) {
        return Rig.number(store, "SELECT pg_database_size(current_database())") / 1e6;
    }
}
