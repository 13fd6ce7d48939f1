package dev.stichtag.source.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.cli.demo.LocalMySql;
import dev.stichtag.harness.Stores;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.server.access.SelfSigned;
import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.value.Dialect;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MySqlSourceTest {
    private final LocalMySql mysql = SharedMySql.get();

    /** As a user who may only read. */
    private SourceDatabase connect(String setUp) {
        mysql.execute(setUp.split(";\\s*"));
        mysql.execute(
                "CREATE USER IF NOT EXISTS reader@'127.0.0.1' IDENTIFIED BY 'reader'",
                "GRANT SELECT ON bank.* TO reader@'127.0.0.1'");
        return SourceDatabase.connect(
                Stores.VERTX, Dialect.MYSQL, mysql.url().replaceFirst("//.*@", "//reader:reader@"));
    }

    @Test
    void edgeValuesEqualThoseInDebeziumsLogRecords() {
        Samples samples = new Samples("mysql-edges");
        mysql.execute("SET GLOBAL time_zone = '+05:30'");
        try (SourceDatabase database =
                connect("SET sql_mode = '';" + samples.sql(1) + samples.sql(2) + "SET sql_mode = DEFAULT")) {
            // Debezium's own snapshot differs from its log records: it cuts floats to six digits, and spaces JSON out.
            assertThat(samples.differences(database, "bank.samples"))
                    .filteredOn(difference -> !difference.startsWith("1/plain/doc:"))
                    .containsExactly("1/plain/small: 1.23457, 1.2345678");
        } finally {
            mysql.execute("SET GLOBAL time_zone = '+00:00'");
        }
    }

    @Test
    void aTableIsDescribedWithItsKeyInOrder() {
        try (SourceDatabase database = connect("""
                CREATE TABLE `odd ``name` (a bigint unsigned, b varchar(9), mood enum('calm') DEFAULT 'calm', price decimal(9,2) NOT NULL,
                    PRIMARY KEY (b, a), KEY (price, a))""")) {
            TableShape shape = database.describe("bank.odd `name");

            assertThat(database.tables()).contains("bank.odd `name").noneMatch(name -> name.startsWith("mysql."));
            assertThat(shape.primaryKey()).containsExactly("b", "a");
            assertThat(shape.indexedColumns()).containsExactlyInAnyOrder("b", "price");
            assertThat(shape.columns())
                    .extracting(Field::type)
                    .containsExactly("bigint unsigned", "varchar(9)", "enum('calm')", "decimal(9,2)");
            assertThat(shape.columns())
                    .filteredOn(Field::nullable)
                    .extracting(Field::name)
                    .containsExactly("mood");

            assertThat(Samples.rows(database, Contracts.of(shape), 10)).isEmpty();
        }
    }

    @Test
    void pagesFollowKeysOfEveryKind() {
        try (SourceDatabase database = connect("""
                CREATE TABLE keyed (m enum('wary','calm'), c varchar(3) CHARACTER SET latin1, b varbinary(2), n bigint unsigned, f float,
                    PRIMARY KEY (m, c, b, n, f));
                INSERT INTO keyed SELECT * FROM (SELECT 'wary' UNION SELECT 'calm') m, (SELECT 'é' UNION SELECT 'Z') c,
                    (SELECT x'00' UNION SELECT x'ff') b, (SELECT 18446744073709551614 UNION SELECT 18446744073709551615) n,
                    (SELECT 0.1 UNION SELECT 0.7) f""")) {
            assertThat(Samples.paged(database, Contracts.of(database.describe("bank.keyed"))))
                    .hasSize(32);
        }
    }

    @Test
    void aTableWithoutAPrimaryKeyIsScannedInPagesToo() {
        try (SourceDatabase database =
                connect("CREATE TABLE keyless (id int); INSERT INTO keyless VALUES (1), (2), (2), (3)")) {
            assertThat(Samples.rows(database, Contracts.of(database.describe("bank.keyless")), 2))
                    .extracting(row -> row.get("id"))
                    .containsExactlyInAnyOrder("1", "2", "2", "3");
        }
    }

    @Test
    void underWritesASnapshotHoldsExactlyTheTransactionsOfItsGtidSet() {
        try (SourceDatabase database =
                connect("CREATE TABLE counted (id int PRIMARY KEY, n int); INSERT INTO counted VALUES (1, 0)")) {
            Contract contract = Contracts.of(database.describe("bank.counted"));
            long first =
                    last(mysql.query("SELECT @@global.gtid_executed").get(0).getString(0));
            AtomicBoolean writing = new AtomicBoolean(true);
            CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> {
                while (writing.get()) {
                    mysql.execute("UPDATE counted SET n = n + 1");
                }
            });
            Set<Long> counts = new HashSet<>();
            try {
                while (counts.size() < 12 && !writer.isDone()) {
                    try (Snapshot snapshot = database.snapshot()) {
                        long count = Long.parseLong(
                                Samples.rows(snapshot, contract, 10).get(0).get("n"));
                        String[] sets = snapshot.seen().split("\\|", -1);
                        assertThat(first + count).isBetween(last(sets[0]), last(sets[sets.length - 1]));
                        counts.add(count);
                    }
                }
            } finally {
                writing.set(false);
                writer.join();
            }
        }
    }

    private static long last(String gtids) {
        return Long.parseLong(gtids.replaceFirst(".*[-:]", ""));
    }

    @Test
    void withoutGtidsASnapshotCanBeScannedAndSaysThatItHasNoPlace() {
        try (SourceDatabase database =
                connect("CREATE TABLE plain (id int PRIMARY KEY); INSERT INTO plain VALUES (1)")) {
            mysql.execute("SET GLOBAL gtid_mode = ON_PERMISSIVE");
            try (Snapshot snapshot = database.snapshot()) {
                assertThat(Samples.rows(snapshot, Contracts.of(database.describe("bank.plain")), 1))
                        .hasSize(1);
                assertThatThrownBy(snapshot::seen)
                        .isInstanceOf(SourceFailure.class)
                        .hasMessageContaining("gtid_mode=ON");
            } finally {
                mysql.execute("SET GLOBAL gtid_mode = ON");
            }
        }
    }

    @Test
    void namedAuthorityIsChecked(@TempDir Path folder) throws Exception {
        Function<Object, SourceDatabase> trusting =
                file -> SourceDatabase.connect(Stores.VERTX, Dialect.MYSQL, mysql.url() + "?sslrootcert=" + file);
        Path stranger = SelfSigned.make(folder, "stranger").certificate();
        String own;
        try (SourceDatabase database = SourceDatabase.connect(Stores.VERTX, Dialect.MYSQL, mysql.url())) {
            own = database.read(connection ->
                    connection.row("SELECT concat(@@datadir, @@ssl_ca)").getString(0));
        }

        try (SourceDatabase database = trusting.apply(own)) {
            assertThat(database.clockMicros()).isPositive();
        }
        assertThatThrownBy(() -> trusting.apply(stranger).close())
                .isInstanceOf(SourceFailure.class)
                .hasMessageContaining("certification path");
    }

    @Test
    void tlsIsUsedOrLeftAsTheAddressSays() {
        for (String mode : List.of("disable", "prefer", "require")) {
            try (SourceDatabase database =
                    SourceDatabase.connect(Stores.VERTX, Dialect.MYSQL, mysql.url() + "?sslmode=" + mode)) {
                String cipher = database.read(connection ->
                        connection.row("SHOW SESSION STATUS LIKE 'Ssl_cipher'").getString(1));
                assertThat(cipher.isEmpty()).as(mode).isEqualTo(mode.equals("disable"));
            }
        }
        assertThatThrownBy(
                        () -> SourceDatabase.connect(Stores.VERTX, Dialect.MYSQL, mysql.url() + "?sslmode=verify-full"))
                .isInstanceOf(SourceFailure.class)
                .hasMessageNotContaining(mysql.password());
        assertThatThrownBy(() -> SourceDatabase.connect(
                        Stores.VERTX, Dialect.MYSQL, mysql.url().replace(mysql.password(), "hunter2")))
                .hasMessageContaining("Access denied")
                .hasMessageNotContaining("hunter2");
    }
}
