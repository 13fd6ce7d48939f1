package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Stores;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.util.Random;
import org.postgresql.PGConnection;

/** A training set from a CSV file of labels to a CSV file, by the service and by a {@code LATERAL} join. */
record Training(Rig rig, Rig.Service service, String database) {
    /** The same history, made ready for the join: typed, with validity, and indexed by account. This is not timed. */
    private static final String VERSIONS = """
            CREATE TABLE versions AS
            SELECT account_id, counterparty, amount, status, valid_from, valid_to
            FROM (SELECT __op AS op, account_id, counterparty COLLATE "default", amount::numeric(18,2), status COLLATE "default", __event_time AS valid_from,
                    coalesce(lead(__event_time) OVER (PARTITION BY __key ORDER BY __position), 'infinity') AS valid_to
                FROM stichtag.payments_changes OFFSET 0) h
            WHERE op <> 'd' ORDER BY valid_from;
            CREATE INDEX ON versions (account_id, valid_from);
            CREATE UNLOGGED TABLE labels (account_id bigint, time timestamptz);
            ANALYZE versions""";

    private static final String JOIN = """
            COPY (SELECT l.account_id, f.* FROM labels l, LATERAL (
                SELECT coalesce(sum(amount) FILTER (WHERE status = 'settled'), 0.00), count(*), max(amount), count(DISTINCT counterparty)
                FROM versions v WHERE v.account_id = l.account_id AND valid_from <= l.time AND l.time < valid_to) f) TO STDOUT (FORMAT csv)""";

    void measure(String name, String baseline) throws Exception {
        Path labels = rig.folder.resolve("labels.csv");
        Path ours = rig.folder.resolve("set.csv");
        Path joined = rig.folder.resolve("joined.csv");
        Random random = new Random(2);
        try (Writer out = Files.newBufferedWriter(labels)) {
            out.write("account_id,time\n");
            for (int i = 0; i < Rig.CHANGES; i++) {
                out.write(
                        random.nextInt(Payments.ACCOUNTS) + "," + Payments.timeOf(random.nextInt(Rig.CHANGES)) + "\n");
            }
        }
        Stores.execute(database, VERSIONS);
        for (int run = 0; run < Rig.RUNS; run++) {
            long started = System.nanoTime();
            try (InputStream set = service.client()
                    .open(
                            "/v1/training-sets?features=account",
                            "text/csv",
                            HttpRequest.BodyPublishers.ofFile(labels))) {
                Files.copy(set, ours, StandardCopyOption.REPLACE_EXISTING);
            }
            double seconds = Figures.secondsSince(started);
            double baselineSeconds = join(labels, joined);
            assertSameValues(ours, joined);
            rig.figures.add(name, Rig.CHANGES / seconds);
            rig.figures.add(baseline, Rig.CHANGES / baselineSeconds);
        }
        Stores.execute(database, "DROP TABLE versions, labels");
    }

    private double join(Path labels, Path joined) throws Exception {
        Stores.execute(database, "TRUNCATE labels");
        long started = System.nanoTime();
        try (Connection connection = Stores.connect(database);
                InputStream in = Files.newInputStream(labels);
                Writer out = Files.newBufferedWriter(joined)) {
            PGConnection postgres = connection.unwrap(PGConnection.class);
            postgres.getCopyAPI().copyIn("COPY labels FROM STDIN (FORMAT csv, HEADER)", in);
            postgres.getCopyAPI().copyOut(JOIN, out);
        }
        return Figures.secondsSince(started);
    }

    private static void assertSameValues(Path ours, Path joined) throws IOException {
        try (BufferedReader set = Files.newBufferedReader(ours);
                BufferedReader join = Files.newBufferedReader(joined)) {
            set.readLine();
            for (int i = 0; i < Rig.CHANGES; i++) {
                String[] cells = set.readLine().split(",", -1);
                assertThat(String.join(",", cells[0], cells[2], cells[3], cells[4], cells[5]))
                        .isEqualTo(join.readLine());
            }
            assertThat(set.readLine()).isNull();
        }
    }
}
