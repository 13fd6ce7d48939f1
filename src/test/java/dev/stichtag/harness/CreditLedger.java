package dev.stichtag.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.IOUtils;

/** The made-up ledger of {@code examples/credit}: its changes, the history tables that its source would keep, and its training set by SQL. */
public record CreditLedger(int accounts, List<String> changes) {
    public static final Instant CLOSING = Instant.parse("2026-07-01T00:00:00Z");
    private static final long FOREVER = 9_999_999_999L;
    private static final Map<String, String> TABLES = Map.of(
            "accounts", "id bigint, overdraft_limit numeric(18,2)",
            "postings",
                    "id bigint, account_id bigint, amount numeric(18,2), currency text, category text, counterparty text, booked_at bigint, status text, value_date date",
            "rates", "currency text, rate_date date, eur numeric(12,4)",
            "transfers", "id bigint, payer_id bigint, payee_id bigint, amount numeric(18,2), booked_at bigint");

    public static CreditLedger generate(int accounts, Path folder) throws IOException, InterruptedException {
        Path file = folder.resolve("changes.jsonl");
        Process java = Jvms.java("examples/credit/Credit.java", Integer.toString(accounts), file.toString())
                .inheritIO()
                .start();
        assertThat(java.waitFor()).isZero();
        return new CreditLedger(accounts, Files.readAllLines(file));
    }

    /** Every 170 hours, so that they meet all times of day, and the ends of months that are longer than the one before. */
    private static List<Instant> instants() {
        return Stream.concat(
                        Stream.iterate(Instant.parse("2025-01-10T23:00:00Z"), at -> at.plus(Duration.ofHours(170)))
                                .limit(62),
                        Stream.of("2025-03-30T22:00:00Z", "2025-10-26T01:30:00Z", "2026-03-31T21:59:59Z")
                                .map(Instant::parse))
                .sorted()
                .toList();
    }

    public List<String> labels() {
        return Stream.concat(
                        Stream.of("account_id,event_timestamp"),
                        instants().stream()
                                .flatMap(
                                        at -> IntStream.rangeClosed(1, accounts).mapToObj(id -> id + "," + at)))
                .toList();
    }

    public void load(Statement sql) throws SQLException {
        sql.execute("SET TimeZone = 'Europe/Berlin'");
        Map<String, List<String>> rows = new HashMap<>();
        Map<String, Long> next = new HashMap<>();
        for (int i = changes.size() - 1; i >= 0; i--) {
            JsonValue change = new JsonValue(Json.parse(changes.get(i)));
            String table = change.get("source").get("table").text();
            JsonValue row = change.get("after");
            long since = change.get("ts_ms").number() / 1000;
            Long until = next.put(table + (table.equals("rates") ? row : row.get("id")), since);
            rows.computeIfAbsent(table, none -> new ArrayList<>())
                    .add(Stream.of(TABLES.get(table).split(", "))
                            .map(column -> literal(row, column.split(" ")[0]))
                            .collect(Collectors.joining(
                                    ", ", "(", ", " + since + ", " + (until == null ? FOREVER : until) + ")")));
        }
        for (String table : TABLES.keySet()) {
            Collections.reverse(rows.get(table));
            create(sql, table, TABLES.get(table) + ", since bigint, until bigint", rows.get(table));
        }
        create(
                sql,
                "labels",
                "account_id bigint, t bigint",
                instants().stream()
                        .flatMap(at -> IntStream.rangeClosed(1, accounts)
                                .mapToObj(id -> "(" + id + ", " + at.getEpochSecond() + ")"))
                        .toList());
        sql.execute("ANALYZE");
    }

    private static String literal(JsonValue row, String column) {
        String text = row.get(column).text();
        return column.endsWith("_at")
                ? Long.toString(Instant.parse(text).getEpochSecond())
                : "'" + text.replaceFirst("Z$", "") + "'";
    }

    private static void create(Statement sql, String table, String columns, List<String> rows) throws SQLException {
        sql.execute("CREATE TABLE " + table + " (" + columns + ")");
        for (List<String> page : Sequence.pages(rows, 1000)) {
            sql.execute("INSERT INTO " + table + " VALUES " + String.join(",", page));
        }
    }

    public static String query() throws IOException {
        return IOUtils.resourceToString("/dev/stichtag/harness/credit.sql", StandardCharsets.UTF_8);
    }

    /** Every value of a set of both views. Averages and what decays are floats in SQL. */
    public void assertEqual(Path set, Statement sql) throws IOException, SQLException {
        try (CSVParser ours = CSVParser.parse(
                        set,
                        StandardCharsets.UTF_8,
                        CSVFormat.DEFAULT.builder().setHeader().get());
                ResultSet theirs = sql.executeQuery(query())) {
            List<String> names =
                    ours.getHeaderNames().subList(2, ours.getHeaderNames().size() - 1);
            assertThat(names).hasSize(theirs.getMetaData().getColumnCount());
            Set<String> defaults = new HashSet<>();
            for (CSVRecord row : ours) {
                assertThat(theirs.next()).isTrue();
                defaults.add(row.get("account__defaulted"));
                for (int i = 0; i < names.size(); i++) {
                    String name = names.get(i);
                    Object expected = theirs.getObject(i + 1);
                    if (!(expected instanceof Number)) {
                        assertThat(row.get(name).replaceAll("[\\[\\]\"]", ""))
                                .as("%s in %s", name, row)
                                .isEqualTo(Objects.toString(expected, ""));
                    } else {
                        assertThat(new BigDecimal(row.get(name)))
                                .as("%s in %s", name, row)
                                .isCloseTo(
                                        new BigDecimal(expected.toString()),
                                        within(
                                                name.matches(".*(average|recent).*")
                                                        ? new BigDecimal("1e-8")
                                                        : BigDecimal.ZERO));
                    }
                }
            }
            assertThat(ours.getRecordNumber()).isEqualTo(labels().size() - 1);
            assertThat(defaults).containsExactlyInAnyOrder("true", "false");
        }
    }
}
