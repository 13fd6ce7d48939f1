package dev.stichtag.server.api;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.Commands;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import org.duckdb.DuckDBDriver;
import org.junit.jupiter.api.Test;

/** Batch scoring, and history for a lakehouse as DuckDB reads it. */
abstract class ExportScenario extends HttpScenario {
    private static final long DAY = 86_400;

    @Test
    void everyEntityIsReadAtEachMonthsEndInItsZone() throws IOException {
        serve(bank());
        push(
                payment("c", 10, 1, 10, "5.00", "settled"),
                payment("c", 20, 2, 10, "1.00", "settled").committed(Instant.parse("2026-03-31T22:30:00Z")),
                payment("c", 40 * DAY, 3, 11, "7.00", "settled"));
        Path file = folder().resolve("all.csv");

        Commands.Run run = run(
                "export",
                "features",
                "--features",
                "account:balance",
                "--month-ends",
                "2026-03..2026-04",
                "--zone",
                "Europe/Berlin",
                "-o",
                file);

        assertThat(run.exitCode()).as(run.err()).isZero();
        assertThat(Files.readAllLines(file).stream().skip(1).map(line -> line.substring(0, line.lastIndexOf(','))))
                .containsExactlyInAnyOrder(
                        "10,2026-03-31T21:59:59.999999Z,5.00",
                        "10,2026-04-30T21:59:59.999999Z,6.00",
                        "11,2026-04-30T21:59:59.999999Z,7.00");
        assertThat(run("export", "features", "--features", "account", "--month-ends", "2026-04..2026-03")
                        .err())
                .contains("2026-01..2026-06");
    }

    /** Changes arrive in any order, so later exports end, split and take back what earlier ones wrote. */
    @Test
    void incrementalExportsGiveTheServicesRowsAtEveryInstant() throws Exception {
        serve(bank());
        Random random = new Random(7);
        List<Event> events = new ArrayList<>();
        for (long day = 1; day <= 60; day++) {
            long id = 1 + random.nextInt(6);
            events.add(
                    day == 33
                            ? Event.truncate("payments", day * DAY)
                            : random.nextInt(5) == 0
                                    ? Event.delete("payments", day * DAY, id)
                                    : payment("u", day * DAY, id, 10, day + ".00", "settled"));
        }
        events.set(20, events.get(20).committed(at(5 * DAY)).atPosition(5 * DAY + 1));
        Collections.shuffle(events, random);
        for (int from = 0; from < events.size(); from += 15) {
            push(events.subList(from, from + 15).toArray());
            assertThat(export()).contains(from == 0 ? "in all" : "new or changed");
            for (long day = 0; day <= 61; day += 4) {
                assertThat(exportedAsOf(at(day * DAY)))
                        .as("day %d after %d changes", day, from + 15)
                        .containsExactlyInAnyOrderElementsOf(
                                json(get("/v1/tables/payments/rows?as_of=" + at(day * DAY)))
                                        .get("rows")
                                        .items()
                                        .stream()
                                        .map(row -> row.get("values").get("id") + " "
                                                + row.get("values").get("amount"))
                                        .toList());
            }
        }
        assertThat(export()).contains("0 version(s) new or changed");
        assertThat(folder().resolve("lake/payments/__month=2026-04")).isDirectoryContaining("glob:**.parquet");
    }

    @Test
    void erasureRewritesTheFilesAndTheManifestNamesIt() throws Exception {
        serve(
                bank().settings(
                                "subjects: {customer: {table: customers, erase: all, owns: {payments: {by: account_id, erase: [memo]}}}}"));
        push(
                Event.customer("c", 1, 17, "low"),
                payment("c", 12, 1, 17, "5.00", "settled").with("memo", "quillfeather"));
        export();
        assertThat(query("SELECT memo FROM files")).containsExactly("quillfeather");

        run("erase", "customer", "17", "--reason", "request 114");
        export();

        assertThat(query("SELECT coalesce(memo, 'none') || ' ' || amount FROM files"))
                .containsExactly("none 5.00");
        JsonValue manifest = new JsonValue(Json.parse(Files.readString(folder().resolve("lake/manifest.json"))));
        assertThat(manifest.get("tables").get("payments").get("erasures").items())
                .map(each -> each.get("id") + " " + each.get("subject"))
                .containsExactly("1 customer");
    }

    @Test
    void folderWithOtherFilesIsLeftAlone() {
        ProjectFolder project = bank();
        serve(project);

        assertThat(run("export", "history", project.path()).err()).contains("an empty folder");
        assertThat(project.path()).isDirectoryNotContaining("glob:**manifest.json");
    }

    private String export() {
        Commands.Run run = run("export", "history", folder().resolve("lake"), "--table", "payments");
        assertThat(run.exitCode()).as(run.err()).isZero();
        return run.out();
    }

    private List<String> exportedAsOf(Instant instant) throws SQLException {
        return query("""
            SELECT id || ' ' || amount FROM (
              SELECT *, row_number() OVER (PARTITION BY __key, __valid_from ORDER BY __batch DESC, __retracted) AS n FROM files)
            WHERE n = 1 AND NOT __retracted AND __valid_from <= '%1$s' AND coalesce(__valid_to > '%1$s', true)""".formatted(instant));
    }

    private List<String> query(String sql) throws SQLException {
        List<String> rows = new ArrayList<>();
        try (Connection duck = new DuckDBDriver().connect("jdbc:duckdb:", new Properties());
                Statement statement = duck.createStatement();
                ResultSet result = statement.executeQuery(
                        "WITH files AS (FROM '" + folder() + "/lake/payments/*/*.parquet') " + sql)) {
            while (result.next()) {
                rows.add(result.getString(1));
            }
        }
        return rows;
    }
}
