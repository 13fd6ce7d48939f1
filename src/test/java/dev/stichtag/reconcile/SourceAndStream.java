package dev.stichtag.reconcile;

import static dev.stichtag.harness.Event.payment;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.Bank;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.project.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A real source, with a stream that the test feeds, so that it can lose and delay what it likes. */
abstract class SourceAndStream {
    static final Reconciler.Order REPAIR = new Reconciler.Order(false, Set.of(), false);
    static final Reconciler.Order DRY = new Reconciler.Order(true, Set.of(), false);

    @TempDir
    Path folder;

    String source;
    TestPod pod;

    @BeforeEach
    void createSource() throws SQLException {
        source = createBank(Stores.create());
    }

    static String createBank(String url) throws SQLException {
        try (Bank bank = new Bank(Stores.connect(url))) {
            bank.createTables();
            bank.execute("TRUNCATE customers, accounts, payments");
        }
        return url;
    }

    @AfterEach
    void stop() {
        if (pod != null) {
            pod.close();
        }
    }

    Project project(String name, String url, String reconciliation) throws IOException {
        ProjectFolder project = ProjectFolder.bank(folder.resolve(name)).source("url: " + url);
        return project.settings("reconciliation: {" + reconciliation + "}")
                .view(
                        "churn",
                        "table: payments\nentity: account_id\nfeatures: {changes: {over: changes, value: count(*)}}")
                .load();
    }

    void start(String reconciliation) throws IOException {
        pod = TestPod.start(project("project", source, reconciliation), Stores.migrated());
    }

    /** Commits a payment at the source, and returns the change that Debezium would send for it. */
    static Event write(String url, String op, long id, long account, String amount) {
        String[] commit = Stores.query(url, """
                INSERT INTO payments VALUES (%d, %d, 'shop', %s, 'settled', NULL, '%s') ON CONFLICT (id) DO UPDATE SET amount = excluded.amount
                RETURNING txid_current(), pg_current_wal_insert_lsn() - '0/0'""".formatted(id, account, amount, Event.START))
                .get(0)
                .split("\\|");
        return payment(op, 0, id, account, amount, "settled")
                .inTransaction(Long.parseLong(commit[0]))
                .atPosition(Long.parseLong(commit[1]))
                .committed(Instant.now());
    }

    Event write(String op, long id, long account, String amount) {
        return write(source, op, id, account, amount);
    }

    /** Rows that both sides have, of one account. */
    void agreeOn(int rows) {
        Stores.execute(
                source,
                "INSERT INTO payments SELECT n, 9, 'shop', 1, 'settled', NULL, '%s' FROM generate_series(1001, %d) n"
                        .formatted(Event.START, 1000 + rows));
        pod.push(LongStream.rangeClosed(1, rows)
                .mapToObj(n -> payment("r", 1, 1000 + n, 9, "1.00", "settled"))
                .toArray());
    }

    JsonValue reconcile(Reconciler.Order order) {
        return end(pod.services().reconciler().start(null, order), true);
    }

    JsonValue end(long id, boolean streamCatchesUp) {
        return await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(30))
                .until(
                        () -> {
                            if (streamCatchesUp) {
                                pod.vouch(Instant.now());
                            }
                            return TestPod.wire(
                                    pod.services().reconciler().runs().show(id));
                        },
                        run -> !run.get("state").text().equals("running"));
    }

    List<String> differences(JsonValue run, String kind, String... members) {
        return TestPod.wire(
                        new Differences(pod.services().store(), pod.services().definitions())
                                .page(run.get("id").number(), 0, 1000))
                .get("differences")
                .items()
                .stream()
                .filter(difference -> difference.get("kind").text().equals(kind))
                .map(difference -> Stream.of(members)
                        .map(member -> difference.get(member).text())
                        .collect(Collectors.joining(" ")))
                .toList();
    }

    String balance(long account, @Nullable Object asOf) {
        return pod.value("account", account, "balance", asOf);
    }
}
