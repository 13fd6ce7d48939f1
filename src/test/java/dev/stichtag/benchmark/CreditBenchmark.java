package dev.stichtag.benchmark;

import static org.awaitility.Awaitility.await;

import dev.stichtag.harness.CreditLedger;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Fields;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.commons.io.file.PathUtils;

/** The credit project's training set from CSV to CSV, by the service and by DuckDB, and its warm reads beside those of a plain view. */
record CreditBenchmark(Rig rig) {
    private static final String SET = "Credit set";
    private static final String READ = "Read the credit view";
    private static final String PLAIN = "Read a plain view of its postings";

    void measure() throws Exception {
        CreditLedger ledger = CreditLedger.generate(Math.max(10, Rig.CHANGES / 2000), rig.folder);
        PathUtils.copyDirectory(Path.of("examples/credit"), rig.folder.resolve("credit"));
        ProjectFolder project = new ProjectFolder(rig.folder.resolve("credit"))
                .view(
                        "plain",
                        "table: postings\nentity: account_id\nfeatures: {balance: {value: sum(amount), where: status = 'booked'}, postings: count(*), largest: max(amount), counterparties: count(distinct counterparty)}");
        String store = rig.newDatabase();
        try (Rig.Service service = rig.launch(project, store).awaitReady()) {
            Sequence.pages(ledger.changes(), 10_000)
                    .forEach(page ->
                            service.client().push(String.join("\n", page).getBytes(StandardCharsets.UTF_8)));
            service.client()
                    .post("/v1/sources/ledger/watermark", Fields.of("through", CreditLedger.CLOSING.toString()));
            await().atMost(Duration.ofMinutes(5))
                    .until(() -> Rig.number(store, "SELECT count(*) FROM stichtag.unsealed_delta") == 0);
            train(ledger, service);
            Function<String, Function<Random, String>> read = view -> random -> "/v1/features/" + view + "/"
                    + (1 + random.nextInt(ledger.accounts())) + "?as_of=" + CreditLedger.CLOSING;
            new Reads(rig)
                    .measure(
                            service.url(),
                            new TreeMap<>(Map.of(READ, read.apply("account"), PLAIN, read.apply("plain"))));
        }
        rig.figures.atLeast(SET + ", labels/s", 1, SET + ", by DuckDB, labels/s");
        rig.figures.atMost(READ + ", p50 ms", 3, PLAIN + ", p50 ms");
        rig.figures.atMost(READ + ", p99 ms", 3, PLAIN + ", p99 ms");
        rig.drop(store);
    }

    private void train(CreditLedger ledger, Rig.Service service) throws Exception {
        Path labels = Files.write(rig.folder.resolve("credit-labels.csv"), ledger.labels());
        Path ours = rig.folder.resolve("credit-set.csv");
        int count = ledger.labels().size() - 1;
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement sql = duck.createStatement()) {
            sql.execute("SET memory_limit = '4GB'; SET temp_directory = '" + rig.folder.resolve("duckdb") + "'");
            ledger.load(sql);
            rig.figures.add(
                    SET + ", first after the load, labels/s",
                    count / FraudTraining.seconds(service, "account,transfers", labels, ours));
            for (int run = 0; run < Rig.RUNS; run++) {
                long started = System.nanoTime();
                sql.execute("COPY (" + CreditLedger.query() + ") TO '" + rig.folder.resolve("credit-joined.csv") + "'");
                rig.figures.add(SET + ", by DuckDB, labels/s", count / Figures.secondsSince(started));
                rig.figures.add(
                        SET + ", labels/s", count / FraudTraining.seconds(service, "account,transfers", labels, ours));
            }
            ledger.assertEqual(ours, sql);
        }
    }
}
