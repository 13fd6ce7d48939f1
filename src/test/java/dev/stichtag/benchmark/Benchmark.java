package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.LocalConnector;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.value.Fields;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Measures the packaged service beside its baselines, and checks every result before it records a figure. It is no part
 * of the tests: {@code docs/reference/performance.md} has its command. Each part can run alone.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class Benchmark {
    private static final String DRAIN = "Drain";
    private static final String ONE_VIEW = "Drain with one view";
    private static final String NOW = "Read the view now";
    private static final String PAST = "Read the view as of the past";
    private static final String SIZE = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND ";
    private static final String RATE = ", changes/s";
    private static final String P99 = ", p99 ms";
    private static final String VIEW = "/v1/features/account/";

    private static final String LOOKUP_VIEW = """
            table: payments
            lookups:
              account: {table: accounts, key: account_id}
            entity: account.customer_id
            features:
              balance: {value: sum(amount), where: status = 'settled'}
              payments: count(*)
              largest_payment: max(amount)
              counterparties: count(distinct counterparty)
            """;

    private static Rig rig;
    private static LiveSource source;
    private static Payments.Schemas schemas;
    private static Payments payments;
    private static Figures figures;
    private static @Nullable Drain read;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        rig = new Rig(folder);
        figures = rig.figures;
        source = new LiveSource(rig);
        schemas = source.schemas();
        payments = new Payments(rig.stack.bootstrapServers(), "bank", null).produce(Rig.CHANGES);
    }

    @AfterEach
    void save() throws IOException {
        Files.writeString(Path.of("target/benchmark.md"), figures.report());
    }

    @AfterAll
    static void report() {
        rig.close();
        System.out.println(figures.report());
    }

    @Test
    @Order(0)
    void fraud() throws Exception {
        CardHistory history = new CardHistory();
        ProjectFolder project = new ProjectFolder(Path.of("examples/fraud"));
        String store = rig.newDatabase();
        FraudScoring scoring = new FraudScoring(rig, history);
        try (Rig.Service service = rig.launch(project, store).awaitReady()) {
            List<CardHistory.Version> versions = history.versions();
            for (int from = 0; from < versions.size(); from += 10_000) {
                service.client()
                        .push(history.changes(versions.subList(from, Math.min(versions.size(), from + 10_000))));
            }
            await().atMost(Duration.ofMinutes(5))
                    .until(() -> Rig.number(store, "SELECT count(*) FROM stichtag.unsealed_delta") == 0);
            Stores.execute(store, "VACUUM ANALYZE");
            figures.add(
                    "Stored bytes per change",
                    Rig.number(store, SIZE + "relnamespace = 'stichtag'::regnamespace") / versions.size());
            figures.add(
                    "The source's tables, bytes per change",
                    Rig.number(
                                    scoring.source(),
                                    SIZE + "relnamespace = 'public'::regnamespace AND relname NOT LIKE '%history'")
                            / versions.size());
            figures.atMost("Stored bytes per change", 2.5, "The source's tables, bytes per change");
            new FraudTraining(rig, history).measure(service, "Fraud set");
            scoring.measure(service, "Score", false);
            scoring.measureDecisions(service, "Score with a decision", Reads.CLIENTS);
            scoring.measureDecisions(service, "Score with a decision, 32 clients", 32);
        }
        try (Rig.Service service = rig.launch(
                        project, store, "-Dstichtag.cache.mb=" + Math.max(1, CardHistory.CARDS / 70))
                .awaitReady()) {
            scoring.measure(service, "Score with a small cache", false);
        }
        try (Rig.Service service = rig.launch(project, store).awaitReady()) {
            scoring.measure(service, "Score under writes", true);
        }
        Map.of("Score", 2.0, "Score with a small cache", 0.5, "Score under writes", 1.0)
                .forEach((name, times) -> figures.atLeast(name + ", /s", times, name + ", by SQL, /s"));
        List.of("Score with a decision", "Score with a decision, 32 clients")
                .forEach(name -> figures.atLeast(name + ", /s", 0.5, name + ", without, /s"));
        figures.atLeast("Fraud set, labels/s", 1.5, "Fraud set, by DuckDB, labels/s");
        figures.atLeast("Fraud set, first after the load, labels/s", 1.5, "Fraud set, by DuckDB, labels/s");
        figures.atLeast("Fraud set, tenfold, labels/s", 0.9, "Fraud set, labels/s");
        rig.drop(store);
    }

    @Test
    @Order(0)
    void credit() throws Exception {
        new CreditBenchmark(rig).measure();
    }

    @Test
    @Order(1)
    void drain() throws Exception {
        for (int run = 0; run < Rig.RUNS; run++) {
            drain(DRAIN, payments, Rig.Views.ONE, 1);
            new DrainBaselines(rig).flink("Flink SQL", payments);
        }
        figures.atLeast(DRAIN + RATE, 1.5, "Flink SQL" + RATE);
        figures.atMost(DRAIN + ", resident MB", 1 / 3.0, "Flink SQL, resident MB");
    }

    @Test
    @Order(2)
    void reads() throws Exception {
        Payments ledger = new Payments(rig.stack.bootstrapServers(), "growing", null).produce(Rig.CHANGES);
        Drain drain = new Drain(
                rig, rig.project("growing", Rig.Views.ONE).view("holder", LOOKUP_VIEW), ledger, rig.newDatabase());
        new Reads(rig).byPrimaryKey("Primary-key read", ledger.view(account -> true));
        try (Rig.Service service = drain.catchUp()) {
            new Reads(rig)
                    .measure(
                            service.url(),
                            new TreeMap<>(Map.of(
                                    NOW, random -> VIEW + random.nextInt(Payments.ACCOUNTS),
                                    PAST,
                                            random -> VIEW + random.nextInt(Payments.ACCOUNTS) + "?as_of="
                                                    + Payments.timeOf(random.nextInt(Rig.CHANGES)))));
            lookup(service, drain);
            new Training(rig, service, drain.database()).measure("Training set, labels/s", "LATERAL join, labels/s");
            busyEntity(service, drain);
        }
        figures.atMost(NOW + P99, 3, "Primary-key read" + P99);
        figures.atMost(PAST + P99, 3, "Primary-key read" + P99);
        figures.atLeast("Training set, labels/s", 3, "LATERAL join, labels/s");
        read = drain;
    }

    /** The account view's features for a customer. Every other customer has two accounts. */
    private static void lookup(Rig.Service service, Drain drain) throws Exception {
        String accounts = LongStream.range(0, Payments.ACCOUNTS)
                .mapToObj(id -> Event.of(
                        "accounts",
                        "c",
                        0,
                        id,
                        Fields.of("id", id)
                                .and("customer_id", id * 2 / 3)
                                .and("currency", "EUR")
                                .and("status", "open")))
                .map(event -> event.atPosition(1).toString().replace("bank", "growing"))
                .collect(Collectors.joining("\n"));
        service.client().push(accounts.getBytes(StandardCharsets.UTF_8));
        assertThat(service.client()
                        .get("/v1/features/holder/0")
                        .get("values")
                        .get("payments")
                        .number())
                .isEqualTo(drain.payments().view(account -> account < 2).values().stream()
                        .mapToLong(values -> Long.parseLong(values.split("\\|")[1]))
                        .sum());
        new Reads(rig)
                .measure(
                        service.url(),
                        Map.of(
                                "Read a lookup view",
                                random -> "/v1/features/holder/" + random.nextInt(Payments.ACCOUNTS * 2 / 3)));
        figures.atMost("Read a lookup view" + P99, 3, NOW + P99);
    }

    private static void busyEntity(Rig.Service service, Drain drain) throws Exception {
        int busy = Payments.ACCOUNTS;
        drain.payments().produce(Rig.CHANGES, random -> busy);
        drain.awaitEnd(service);
        String each = "?features=balance,payments,largest_payment";
        long started = System.nanoTime();
        JsonValue values = service.client().get(VIEW + busy + each).get("values");
        figures.add("First read of the busy entity, s", Figures.secondsSince(started));
        assertThat(drain.payments().view(account -> account == busy).get(busy))
                .startsWith(values.get("balance").text() + "|"
                        + values.get("payments").text() + "|"
                        + values.get("largest_payment").text() + "|");
        Function<Random, String> past =
                random -> each + "&as_of=" + Payments.timeOf(Rig.CHANGES + random.nextInt(Rig.CHANGES));
        new Reads(rig)
                .measure(
                        service.url(),
                        new TreeMap<>(Map.of(
                                "Sum, count and max, ordinary entity",
                                random -> VIEW + random.nextInt(busy) + past.apply(random),
                                "Sum, count and max, busy entity",
                                random -> VIEW + busy + past.apply(random))));
        figures.atMost("Sum, count and max, busy entity" + P99, 3, "Sum, count and max, ordinary entity" + P99);
    }

    /** The first half of the accounts go on as before, the second half fall silent, and new ones take their place. */
    @Test
    @Order(6)
    void tenfoldHistory() throws Exception {
        if (read == null) {
            reads();
        }
        Drain drain = read;
        int half = Payments.ACCOUNTS / 2;
        ToIntFunction<Random> account =
                random -> random.nextInt(half) + (random.nextBoolean() ? 0 : 2 * Payments.ACCOUNTS);
        drain.payments().produce(9 * Rig.CHANGES - drain.payments().changes(), account);
        drain.catchUp().close();
        for (int run = 0; run < Rig.RUNS; run++) {
            drain.payments().produce(Rig.CHANGES, account);
            drain.measure("Drain at tenfold history", 1);
            // In turns, since a computer's speed drifts between the parts.
            drain("Drain into an empty store", payments, Rig.Views.ONE, 1);
        }
        try (Rig.Service service = drain.catchUp()) {
            new Reads(rig)
                    .measure(
                            service.url(),
                            new TreeMap<>(Map.of(
                                    "Read at tenfold history, entity as before",
                                            random -> VIEW + (half + random.nextInt(half)),
                                    "Read at tenfold history, entity tenfold too",
                                            random -> VIEW + random.nextInt(half))));
        }
        figures.atLeast("Drain at tenfold history" + RATE, 0.8, "Drain into an empty store" + RATE);
        figures.atMost("Read at tenfold history, entity as before" + P99, 2, NOW + P99);
        figures.atMost("Read at tenfold history, entity tenfold too" + P99, 2, NOW + P99);
    }

    @Test
    @Order(4)
    void liveSource() throws Exception {
        String database = rig.newDatabase();
        try (Rig.Service service =
                        rig.launch(rig.project("live", Rig.Views.ONE), database).awaitReady();
                LocalConnector connector = source.load(service, database)) {
            source.reconcile(service, "Reconciliation, s", "COPY, s");
            new Freshness(rig, "live.public.payments", service).measure("Commit to feature", "Commit to consumer");
        }
        rig.drop(database);
        figures.atMost("Reconciliation, s", 12, "COPY, s");
        figures.atMostMore("Commit to feature" + P99, 100, "Commit to consumer" + P99);
    }

    @Test
    @Order(5)
    void otherDrains() throws Exception {
        Payments withSchemas = new Payments(rig.stack.bootstrapServers(), "schemas", schemas).produce(Rig.CHANGES);
        for (int run = 0; run < Rig.RUNS; run++) {
            // In turns, since a computer's speed drifts between the parts.
            drain(ONE_VIEW, payments, Rig.Views.ONE, 1);
            drain("Drain with schemas and markers", withSchemas, Rig.Views.ONE, 1);
            drain("Drain with all views", payments, Rig.Views.ALL, 1);
        }
        drain("Drain with all views and the index", payments, Rig.Views.ALL_AND_INDEX, 1);
        drain("Drain with two pods", payments, Rig.Views.ONE, 2);
        drain(
                "Drain with markers for each change",
                new Payments(rig.stack.bootstrapServers(), "single", schemas.inTransactionsOf(1))
                        .produce(Rig.CHANGES / 4),
                Rig.Views.ONE,
                1);
        figures.atLeast("Drain with schemas and markers" + RATE, 0.8, ONE_VIEW + RATE);
        figures.atLeast("Drain with all views" + RATE, 0.75, ONE_VIEW + RATE);
    }

    @Test
    @Order(7)
    void growth() throws Exception {
        for (int size : List.of(Rig.CHANGES / 10, Rig.CHANGES)) {
            new Growth(rig, size).busyRow();
            new Growth(rig, size).nightlyTruncate();
        }
    }

    @Test
    @Order(9)
    void erasure() throws Exception {
        for (int size : List.of(Rig.CHANGES / 10, Rig.CHANGES)) {
            new Growth(rig, size).erasure();
        }
        figures.atMost("An erasure, at " + Rig.CHANGES + ", ms", 2, "An erasure, at " + Rig.CHANGES / 10 + ", ms");
    }

    @Test
    @Order(8)
    @EnabledIfSystemProperty(named = Upgrade.RELEASE, matches = ".+")
    void upgrade() throws Exception {
        new Upgrade(rig).measure();
    }

    @Test
    @Order(3)
    void startUp() throws Exception {
        String database = rig.newDatabase();
        ProjectFolder project = rig.project("idle", Rig.Views.ALL_AND_INDEX);
        rig.launch(project, database).awaitReady().close();
        for (int run = 0; run < Rig.RUNS; run++) {
            long started = System.nanoTime();
            try (Rig.Service service = rig.launch(project, database).awaitReady()) {
                figures.add("Start until ready, s", Figures.secondsSince(started));
                figures.add("Resident when ready, MB", service.process().peakResidentMegabytes());
            }
        }
    }

    private static void drain(String name, Payments ledger, Rig.Views views, int pods) throws Exception {
        String database = rig.newDatabase();
        new Drain(rig, rig.project(ledger.prefix(), views), ledger, database).measure(name, pods);
        rig.drop(database);
    }
}
