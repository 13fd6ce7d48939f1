package dev.stichtag.ingest.poll;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Source;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.server.Services;
import dev.stichtag.source.database.RowPage;
import dev.stichtag.source.database.SourceDatabase;
import dev.stichtag.value.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Also holds the scenarios in which the kind of source plays no part. */
class PostgresPollingTest extends PollingScenario {
    private static String url;
    private static Connection session;

    @BeforeAll
    static void openSource() throws SQLException {
        url = Stores.create();
        session = Stores.connect(url);
    }

    @AfterAll
    static void closeSession() throws SQLException {
        session.close();
    }

    @Override
    String kind() {
        return "postgres";
    }

    @Override
    String url() {
        return url;
    }

    @Override
    String schema() {
        return "public";
    }

    @Override
    String instantType() {
        return "timestamptz";
    }

    @Override
    void execute(String statement) {
        try (Statement each = session.createStatement()) {
            each.execute(statement);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    void executeElsewhere(String statement) {
        Stores.execute(url, statement);
    }

    @Test
    void anOutageIsShownAndRetriedAndLosesNoChange() {
        String database = url.substring(url.lastIndexOf('/') + 1);
        try (TestPod pod = start()) {
            awaitPass(pod);
            Stores.execute(pod.storeUrl(), "ALTER DATABASE " + database + " ALLOW_CONNECTIONS false");
            execute(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'stichtag'");
            until(() -> polling(pod).get("failure").text().contains("not currently accepting connections"));
            insert(1, 5, "now()");
            assertThat(source(pod).get("polling").get("failing").value()).isEqualTo(true);

            Stores.execute(pod.storeUrl(), "ALTER DATABASE " + database + " ALLOW_CONNECTIONS true");
            awaitPass(pod);

            assertThat(pod.rows("loans", null)).hasSize(5);
            assertThat(polling(pod).get("failing_since").isNull()).isTrue();
        } finally {
            Stores.execute(
                    url.replaceFirst("[^/]+$", "postgres"), "ALTER DATABASE " + database + " ALLOW_CONNECTIONS true");
        }
    }

    @Test
    void aColumnWithoutAnIndexIsWarnedOfOnce() {
        execute("DROP INDEX loans_updated; ALTER TABLE loans ALTER updated_at SET NOT NULL");
        List<String> logged = new CopyOnWriteArrayList<>();
        Handler handler = new StreamHandler() {
            @Override
            public synchronized void publish(LogRecord record) {
                logged.add(record.getMessage());
            }
        };
        Logger log = Logger.getLogger(PolledTable.class.getName());
        log.addHandler(handler);
        try (TestPod pod = start()) {
            awaitPass(pod);
            awaitPass(pod);

            assertThat(logged).singleElement().asString().contains("No index", "(updated_at, id)");
            assertThat(polling(pod).get("warnings").items())
                    .extracting(JsonValue::text)
                    .isEqualTo(logged);
        } finally {
            log.removeHandler(handler);
        }
    }

    @Test
    void aQuietTableIsNotReadAgainOnceTheOverlapHasPassed() {
        insert(1, 3, "now()");
        try (TestPod pod = TestPod.start(project("{every: 100ms, overlap: 1s}"))) {
            awaitPass(pod);
            awaitPass(pod, Instant.now().plusSeconds(1));
            double read = rowsRead(pod.meters());
            insert(4, 4, "now() - interval '1 hour'");
            awaitPass(pod);

            assertThat(rowsRead(pod.meters())).isEqualTo(read);
        }
    }

    @Test
    void aColumnWrittenInAnotherZoneThanExpectedLosesNothing() {
        execute("ALTER TABLE loans ALTER updated_at TYPE timestamp(0)");
        insert(1, 1, "now() AT TIME ZONE 'America/New_York'");
        try (TestPod pod = start()) {
            awaitPass(pod);
            insert(2, 2, "now() AT TIME ZONE 'America/New_York'");
            awaitPass(pod);

            assertThat(pod.rows("loans", null)).containsOnlyKeys("1", "2");
        }
    }

    @ParameterizedTest
    @CsvSource({"'', true", "'zone: America/New_York', true", "'zone: UTC', false"})
    void writesOfTheHourThatLocalTimeRepeatsAreFoundUnlessTheZoneRepeatsNone(String zone, boolean found) {
        execute("ALTER TABLE loans ALTER updated_at TYPE timestamp");
        insert(1, 1, "'2025-11-02 01:59:59'");
        try (TestPod pod = TestPod.start(project("{every: 100ms, " + zone + "}"))) {
            awaitPass(pod);
            insert(2, 2, "'2025-11-02 01:00:00'");
            awaitPass(pod);

            assertThat(pod.rows("loans", null).containsKey("2")).isEqualTo(found);
        }
    }

    @Test
    void aPollThatHangsIsNamedAsWhatHoldsTheWatermark() {
        try (TestPod pod = start()) {
            awaitPass(pod);
            execute("BEGIN; LOCK loans");
            try {
                until(() -> source(pod).get("holding").text().startsWith("polling loans hangs"));
            } finally {
                execute("COMMIT");
            }
            until(() -> source(pod).get("holding").text().startsWith("polling works"));
        }
    }

    @Test
    void aRefusedRowEntersTheQuarantineOnceHoweverOftenItIsRead() {
        execute(
                "ALTER TABLE loans ALTER amount TYPE numeric; INSERT INTO loans VALUES (1, 1.005, now()), (2, 1, now())");
        try (TestPod pod = start()) {
            awaitPass(pod);
            awaitPass(pod);
            assertThat(pod.status().get("quarantined").number()).isEqualTo(1);

            execute("UPDATE loans SET amount = 1.01, updated_at = now() WHERE id = 1");
            awaitPass(pod);

            assertThat(pod.value("loan", 1, "owed", null)).isEqualTo("1.01");
        }
    }

    @Test
    void aPodThatWasOvertakenStoresNothing() {
        insert(1, 3, LONG_AGO);
        Source bank = project("true").load().source("bank");
        try (TestPod idle = TestPod.start(project("false"));
                SourceDatabase database = SourceDatabase.connect(Stores.VERTX, Dialect.POSTGRES, url)) {
            Services services = idle.services();
            Supplier<PolledTable> table = () -> new PolledTable(
                    services.store(),
                    services.writer(),
                    bank,
                    services.catalog().table("loans"),
                    false,
                    idle.meters());
            table.get().step(database, PollCursors.Entry.NONE);
            insert(4, 4, LONG_AGO);

            assertThatThrownBy(() -> table.get().step(database, PollCursors.Entry.NONE))
                    .isInstanceOf(PollCursors.Overtaken.class);
            assertThat(records(idle)).isEqualTo(3);
        }
    }

    @Test
    void aPlaceInATableWithASecretKeyIsKeptInMemoryAlone() {
        insert(1, 3, LONG_AGO);
        Source bank = project("{page_rows: 2}").load().source("bank");
        try (TestPod idle = TestPod.start(project("false"));
                SourceDatabase database = SourceDatabase.connect(Stores.VERTX, Dialect.POSTGRES, url)) {
            Services services = idle.services();
            StoredTable loans = services.catalog().table("loans");
            PolledTable table = new PolledTable(services.store(), services.writer(), bank, loans, true, idle.meters());

            table.step(database, PollCursors.Entry.NONE);
            PollCursors.Entry stored =
                    new PollCursors(services.store()).load(List.of(loans)).get(loans.id());

            assertThat(stored.cursor().underWay().place()).isEmpty();
            assertThat(table.step(database, stored).pass()).isNull();
            assertThat(records(idle)).isEqualTo(3);
        }
    }

    @Test
    void lookingUpTheStoredKeysFindsTheDeletedRows() {
        insert(1, 5, LONG_AGO);
        try (TestPod pod = start();
                SourceDatabase database = SourceDatabase.connect(Stores.VERTX, Dialect.POSTGRES, url)) {
            awaitPass(pod);
            execute("DELETE FROM loans WHERE id IN (2, 5)");
            StoredTable loans = pod.services().catalog().table("loans");
            DeletedRows deleted = new DeletedRows(pod.services().store(), loans, database.table(loans.contract()));

            RowPage first = deleted.find(List.of(), 3);
            RowPage second = deleted.find(first.next(), 3);

            assertThat(first.gone()).containsExactly(Map.of("id", "2"));
            assertThat(second.gone()).containsExactly(Map.of("id", "5"));
            assertThat(second.next()).isEmpty();
        }
    }

    @Test
    void mistakesInTheSettingsAreAllNamed() {
        assertThatThrownBy(() -> project(
                                "{every: 0, overlap: 5ms, page_rows: 0, zone: Berlin, colum: x, columns: {loan: at}}")
                        .load())
                .isInstanceOf(Mistakes.Found.class)
                .hasMessageContainingAll(
                        "'every' is too short",
                        "'overlap' is too short",
                        "0 rows",
                        "not a time zone",
                        "Did you mean 'column'?",
                        "Did you mean 'loans'?");
        assertThatThrownBy(() -> project("true")
                        .with(
                                "stichtag.yaml",
                                "sources: {bank: {kind: sqlserver, topic_prefix: bank, poll: {column: at}}}")
                        .load())
                .hasMessageContainingAll("needs a 'url'", "needs no 'column'");
    }
}
