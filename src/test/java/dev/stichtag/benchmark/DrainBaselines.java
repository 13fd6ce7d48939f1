package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Stores;
import dev.stichtag.store.DatabaseUrl;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What does less with the same changes: Flink SQL. */
record DrainBaselines(Rig rig) {
    private static final Path JARS = Path.of("target/flink").toAbsolutePath();

    /** Timed like a {@link Drain}. */
    void flink(String name, Payments payments) throws Exception {
        fetchFlink();
        String database = rig.newDatabase();
        Stores.execute(database, """
                CREATE TABLE payments (id bigint PRIMARY KEY, account_id bigint, counterparty text, amount numeric(18,2), status text, memo text, booked_at timestamp);
                CREATE TABLE account (account_id bigint PRIMARY KEY, balance numeric, payments bigint, largest_payment numeric, counterparties bigint)""");
        DatabaseUrl url = DatabaseUrl.parse(database, "Flink's database");
        Path job = Files.writeString(
                rig.folder.resolve("account.sql"),
                Files.readString(Path.of("src/test/flink/account.sql"))
                        .replace("${topic}", payments.topic())
                        .replace("${kafka}", rig.stack.bootstrapServers())
                        .replace(
                                "${store}", "jdbc:postgresql://" + url.host() + ":" + url.port() + "/" + url.database())
                        .replace("${user}", url.user())
                        .replace("${password}", url.password()));
        try (Measured flink = Measured.java(
                rig.folder.resolve("flink.log"),
                "-Xmx3g",
                "-XX:+UseParallelGC",
                "-cp",
                JARS + "/*:"
                        + Path.of(FlinkJob.class
                                .getProtectionDomain()
                                .getCodeSource()
                                .getLocation()
                                .toURI()),
                FlinkJob.class.getName(),
                job.toString(),
                rig.folder.resolve("checkpoints").toString(),
                System.getProperty("stichtag.flink.parallelism", "3"))) {
            flink.awaitLine("finished");
            assertThat(Rig.number(database, "SELECT count(*) FROM payments")).isEqualTo(payments.rows());
            assertThat(Set.copyOf(Stores.query(database, "SELECT * FROM account")))
                    .isEqualTo(payments.view(account -> true).entrySet().stream()
                            .map(account -> account.getKey() + "|" + account.getValue())
                            .collect(Collectors.toSet()));
            rig.figures.add(name + ", changes/s", payments.changes() / Rig.number(database, """
                    SELECT extract(epoch FROM max(at) - min(at))
                    FROM (SELECT pg_xact_commit_timestamp(xmin) AS at FROM payments UNION ALL SELECT pg_xact_commit_timestamp(xmin) FROM account) s"""));
            rig.figures.add(name + ", resident MB", flink.peakResidentMegabytes());
        }
        rig.drop(database);
    }

    private void fetchFlink() throws Exception {
        if (!Files.isDirectory(JARS)) {
            Measured maven = Measured.start(
                    rig.folder.resolve("maven.log"),
                    Map.of(),
                    List.of(
                            "./mvnw",
                            "-B",
                            "-f",
                            "src/test/flink/pom.xml",
                            "dependency:3.11.0:copy-dependencies",
                            "-DoutputDirectory=" + JARS));
            assertThat(maven.process().waitFor())
                    .as(Files.readString(maven.log()))
                    .isZero();
        }
    }
}
