package dev.stichtag.source.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.harness.Stores;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Values;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresSourceTest {
    private final String url = Stores.create();

    private SourceDatabase connect(String setUp) {
        Stores.execute(url, setUp);
        return SourceDatabase.connect(Stores.VERTX, Dialect.POSTGRES, url);
    }

    @Test
    void edgeValuesEqualDebeziumsExceptWhereDebeziumLosesThem() {
        Samples samples = new Samples("postgres-edges");
        String name = url.substring(url.lastIndexOf('/') + 1);
        String oddDefaults = Stream.of(
                        "TimeZone = 'Asia/Kolkata'",
                        "bytea_output = escape",
                        "IntervalStyle = sql_standard",
                        "extra_float_digits = -5")
                .map(setting -> "ALTER DATABASE " + name + " SET " + setting + ";")
                .collect(Collectors.joining());
        try (SourceDatabase database = connect(samples.sql(1) + oddDefaults)) {
            assertThat(samples.differences(database, "public.samples"))
                    .containsExactlyInAnyOrderElementsOf(Stream.of("1/", "2/")
                            .flatMap(part -> Stream.of(
                                    part + "high/span: unknown, P1000Y",
                                    part + "low/span: unknown, P-1MT-0.000001S",
                                    part + "plain/span: unknown, P1Y2M3DT4H5M6.789S",
                                    part + "not-a-number/fixed: null, NaN",
                                    part + "not-a-number/free: null, NaN",
                                    part + "nulls/defaulted: fallback, null",
                                    part + "nulls/defaulted_int: 7, null"))
                            .toList());
        }
    }

    @Test
    void rarerTypesEqualDebeziums() {
        Samples samples = new Samples("postgres-rare");
        try (SourceDatabase database = connect(samples.sql(1) + samples.sql(2))) {
            assertThat(samples.differences(database, "public.samples"))
                    .containsExactly("1/plain/span: unknown, P-3DT0.5S", "2/plain/span: unknown, P-3DT0.5S");
        }
    }

    @Test
    void intervalsAndFreeNumericsAreReadAsTheSourceHasThem() {
        try (SourceDatabase database = connect(
                "CREATE TABLE t (id int PRIMARY KEY, free numeric, span interval); INSERT INTO t VALUES (1, 1.500, '36 months')")) {
            assertThat(Samples.rows(database, Contracts.of(database.describe("public.t")), 10))
                    .containsExactly(Map.of("id", "1", "free", "1.500", "span", "P3Y"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "postgres_verbose", "sql_standard", "iso_8601"})
    void intervalInAnyStyleIsReadAsPostgresMeansIt(String style) {
        String intervals = """
                SELECT make_interval(months => m, days => d, secs => s)::text
                FROM set_config('IntervalStyle', '%s', false), unnest('{0,1,-14,36}'::int[]) m, unnest('{0,1,-40}'::int[]) d, unnest('{0,0.000001,-0.5,-3723.25,180000}'::float8[]) s""";
        List<List<String>> printed = new ArrayList<>();
        for (String each : List.of(style, "iso_8601")) {
            printed.add(Stores.query(url, intervals.formatted(each)));
        }
        assertThat(printed.get(0).stream().map(text -> Values.parse(ColumnType.of(ColumnType.Kind.INTERVAL), text)))
                .containsExactlyElementsOf(printed.get(1));
    }

    @Test
    void aTableIsDescribedWithItsKeyInOrderAndDomainsAsTheirTypes() {
        try (SourceDatabase database = connect("""
                CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN cents AS numeric(9,2) NOT NULL; CREATE SCHEMA "Core";
                CREATE TABLE "Core"."Odd ""name" (a int, gone int, b text, mood mood DEFAULT 'calm', price cents, prices cents[],
                    twice int GENERATED ALWAYS AS (a * 2) STORED, PRIMARY KEY (b, a) INCLUDE (mood));
                ALTER TABLE "Core"."Odd ""name" DROP gone, REPLICA IDENTITY FULL;
                CREATE INDEX ON "Core"."Odd ""name" (price, a); CREATE INDEX ON "Core"."Odd ""name" (mood) WHERE a > 0""")) {
            TableShape shape = database.describe("core.odd \"name");

            assertThat(database.tables()).containsExactly("Core.Odd \"name");
            assertThat(database.describe("public.missing")).isNull();
            assertThat(shape.primaryKey()).containsExactly("b", "a");
            assertThat(shape.indexedColumns()).containsExactlyInAnyOrder("b", "price");
            assertThat(shape.require("mood").contractType()).isEqualTo("enum('calm')");
            assertThat(shape.columns())
                    .extracting(Field::type)
                    .containsExactly("integer", "text", "mood", "numeric(9,2)", "numeric(9,2)[]", "integer");
            assertThat(shape.columns())
                    .filteredOn(Field::nullable)
                    .extracting(Field::name)
                    .containsExactly("mood", "prices", "twice");

            assertThat(shape.columns())
                    .filteredOn(Field::generated)
                    .extracting(Field::name)
                    .containsExactly("twice");
            assertThat(Samples.rows(database, Contracts.of(shape), 10)).isEmpty();
        }
    }

    @Test
    void aSnapshotNamesTheTransactionThatItDoesNotSee() throws SQLException {
        try (SourceDatabase database = connect("CREATE TABLE t (id int PRIMARY KEY)");
                Connection slow = Stores.connect(url)) {
            slow.setAutoCommit(false);
            ResultSet open = slow.createStatement().executeQuery("INSERT INTO t VALUES (1) RETURNING txid_current()");
            open.next();
            Stores.execute(url, "INSERT INTO t VALUES (2), (3)");
            long before = database.clockMicros();
            try (Snapshot snapshot = database.snapshot()) {
                slow.commit();

                assertThat(Samples.rows(snapshot, Contracts.of(database.describe("public.t")), 2))
                        .extracting(row -> row.get("id"))
                        .containsExactly("2", "3");
                assertThat(snapshot.seen()).matches("\\d+:\\d+:(\\d+,)*" + open.getLong(1) + "(,\\d+)* \\d+");
                assertThat(snapshot.readMicros()).isBetween(before, database.clockMicros());
                assertThat(snapshot.lastCommitMicros()).isNull();
            }
        }
    }

    @Test
    void pagesFollowKeysOfEveryKind() {
        try (SourceDatabase database = connect("""
                CREATE TYPE mood AS ENUM ('wary', 'calm');
                CREATE TABLE t (m mood, c char(3), b bytea, at timestamptz(3), n numeric, PRIMARY KEY (m, c, b, at, n));
                INSERT INTO t SELECT * FROM unnest('{wary,calm}'::mood[]) m, unnest('{a,"B,"}'::text[]) c, unnest(ARRAY['\\x00'::bytea, '\\xff']) b,
                    unnest('{2024-01-01 00:00:00.001,infinity}'::timestamptz[]) at, unnest('{9,10.5}'::numeric[]) n""")) {
            assertThat(Samples.paged(database, Contracts.of(database.describe("public.t"))))
                    .hasSize(32);
        }
    }

    @Test
    void rowsThatAPolicyWouldHideFailTheScan() {
        String user = "reader_" + url.substring(url.lastIndexOf('/') + 1);
        Stores.execute(url, """
                CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);
                CREATE USER %1$s PASSWORD 'reader'; GRANT SELECT ON t TO %1$s""".formatted(user));
        try (SourceDatabase database = SourceDatabase.connect(
                Stores.VERTX, Dialect.POSTGRES, url.replaceFirst("//.*@", "//" + user + ":reader@"))) {
            Contract contract = Contracts.of(database.describe("public.t"));
            assertThat(Samples.rows(database, contract, 10)).hasSize(1);

            Stores.execute(url, "ALTER TABLE t ENABLE ROW LEVEL SECURITY");

            assertThatThrownBy(() -> Samples.rows(database, contract, 10))
                    .isInstanceOf(SourceFailure.class)
                    .hasMessageContaining("row-level security");
        }
    }

    @Test
    void failuresToConnectNeverQuoteThePassword() {
        String wrong = url.replaceFirst("//.*@", "//postgres:hunter2@");
        Map.of(
                        wrong,
                        "password authentication failed",
                        wrong + "?sslmode=require",
                        "SSL",
                        wrong + "?sslmode=verify-full&sslrootcert=no-such.pem",
                        "no-such.pem",
                        wrong + "?password=hunter2",
                        "an option other than",
                        wrong.replace("postgresql:", "mysql:"),
                        "postgresql://user:password@host")
                .forEach((address, message) -> assertThatThrownBy(
                                () -> SourceDatabase.connect(Stores.VERTX, Dialect.POSTGRES, address))
                        .isInstanceOf(SourceFailure.class)
                        .hasMessageContaining(message)
                        .hasMessageNotContaining("hunter2"));
    }
}
