package dev.stichtag.chaos;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Stores;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The checks that follow every fault. The source is the judge, at an instant between its transactions. */
final class Audit {
    /** Triggers count the source's changes in a table that the connector does not see. */
    static final String CHANGE_LOG = """
            CREATE TABLE change_log (source_table text, id bigint, account_id bigint);
            CREATE FUNCTION log_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                INSERT INTO change_log VALUES (TG_TABLE_NAME, coalesce(NEW.id, OLD.id), (coalesce(to_jsonb(NEW), to_jsonb(OLD)) ->> 'account_id')::bigint);
                RETURN NULL;
            END $$;
            CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON payments FOR EACH ROW EXECUTE FUNCTION log_change();
            CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION log_change();
            CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON customers FOR EACH ROW EXECUTE FUNCTION log_change()""";

    private static final Map<String, List<String>> COLUMNS = Map.of(
            "payments", List.of("id", "account_id", "counterparty", "amount", "status", "memo"),
            "accounts", List.of("id", "customer_id", "currency", "status"),
            "customers", List.of("id", "name", "risk_tier", "country", "notes"));
    private static final List<Integer> ACCOUNTS =
            IntStream.rangeClosed(10, 30).boxed().toList();
    private static final String SERIES =
            "(SELECT series_id FROM stichtag.window_state WHERE end_us - start_us = 2000000 LIMIT 1)";

    private final Cluster cluster;
    private final Transfers transfers;
    private final Reader reader;
    private List<String> closings = List.of();
    private final Deque<Truth> truths = new ArrayDeque<>(
            List.of(new Truth(Instant.now().minusSeconds(60), List.of(), List.of(), List.of(), List.of())));
    private Duration catchUp = Duration.ZERO;

    enum Check {
        ROWS,
        FEATURES,
        FEATURES_OVER_CHANGES,
        EACH_CHANGE_ONCE,
        EACH_WINDOW_ONCE,
        WATERMARK_NEVER_BACK,
        WHOLE_TRANSFERS
    }

    private record Truth(
            Instant at, List<String> rows, List<String> features, List<String> flows, List<String> changes) {}

    Audit(Cluster cluster, Transfers transfers, Reader reader) {
        this.cluster = cluster;
        this.transfers = transfers;
        this.reader = reader;
    }

    /** The checks that fail, each with some of what it found. */
    Map<Check, List<String>> findings(Member pod) {
        Truth truth = transfers.whilePaused(this::truth);
        Cluster.awaitWatermark(pod, truth.at);
        catchUp = Duration.between(truth.at, Instant.now());
        Map<Check, List<String>> findings = new EnumMap<>(Check.class);
        findings.put(Check.ROWS, differences(truth.rows, rows(pod, truth.at)));
        findings.put(
                Check.FEATURES,
                differences(
                        truth.features,
                        features(
                                pod, truth.at, "account", "balance", "payments", "largest_payment", "counterparties")));
        findings.put(Check.FEATURES_OVER_CHANGES, differences(truth.flows, features(pod, truth.at, "flow", "changes")));
        findings.put(Check.EACH_CHANGE_ONCE, changes(truth));
        findings.put(Check.EACH_WINDOW_ONCE, windows(pod, truth.at));
        findings.put(Check.WATERMARK_NEVER_BACK, concat(reader.stepsBack, cluster.query("""
                SELECT * FROM (SELECT number, watermark_us, lag(watermark_us) OVER (ORDER BY number) AS before FROM stichtag.watermark) w
                WHERE watermark_us < before""")));
        findings.put(Check.WHOLE_TRANSFERS, reader.halfTransfers);
        findings.values().removeIf(List::isEmpty);
        findings.replaceAll((check, found) -> found.stream().limit(10).toList());
        return findings;
    }

    /** How long the last audit waited for the watermark to pass its instant. */
    Duration catchUp() {
        return catchUp;
    }

    /** The windows that lost batches had closed are closed again. */
    void forgetClosings() {
        closings = List.of();
    }

    int closedWindows() {
        return closings.size();
    }

    private Truth truth() {
        String accounts = "FROM generate_series(10, 30) a LEFT JOIN %s ON account_id = a GROUP BY a";
        List<String> rows = new ArrayList<>();
        COLUMNS.forEach((table, columns) ->
                rows.addAll(source("SELECT '" + table + "', " + String.join(", ", columns) + " FROM " + table)));
        return new Truth(
                Instant.now(),
                rows,
                source(
                        "SELECT a, coalesce(sum(amount) FILTER (WHERE status = 'settled'), 0.00), count(id), max(amount), count(DISTINCT counterparty) "
                                + accounts.formatted("payments")),
                source("SELECT a, count(id) " + accounts.formatted("change_log")),
                source("SELECT source_table, id FROM change_log"));
    }

    private List<String> source(String sql) {
        return Stores.query(cluster.stack.sourceUrl(), sql);
    }

    private static List<String> rows(Member pod, Instant at) {
        List<String> rows = new ArrayList<>();
        COLUMNS.forEach((table, columns) -> {
            for (String after = ""; after != null; ) {
                JsonValue page = pod.client.get("/v1/tables/" + table + "/rows?limit=1000&as_of=" + at + after);
                page.get("rows").items().forEach(row -> rows.add(line(table, row, columns)));
                after = page.get("next").isNull() ? null : "&after=" + page.get("next");
            }
        });
        return rows;
    }

    private static List<String> features(Member pod, Instant at, String view, String... names) {
        List<Fields> requests = ACCOUNTS.stream()
                .map(account -> Fields.of("view", view)
                        .and("entity", account.toString())
                        .and("features", List.of(names)))
                .toList();
        return pod
                .client
                .post("/v1/features", Fields.of("as_of", at.toString()).and("requests", requests))
                .get("results")
                .items()
                .stream()
                .map(result -> line(result.get("entity").text(), result, List.of(names)))
                .toList();
    }

    private static String line(String first, JsonValue answer, List<String> names) {
        return names.stream()
                .map(name -> answer.get("values").get(name).text())
                .collect(Collectors.joining("|", first + "|", ""));
    }

    /**
     * A record in the quarantine counts against it too, since the source sends none that belongs there. The changes of
     * customers are counted from the oldest audit that retention has not reached.
     */
    private List<String> changes(Truth truth) {
        truths.add(truth);
        truths.removeIf(earlier -> earlier != truth
                && earlier.at.isBefore(Instant.now().minus(Cluster.RETAINED).plusSeconds(10)));
        Truth since = truths.getFirst();
        List<String> expected = new ArrayList<>(truth.changes);
        since.changes.stream().filter(change -> change.startsWith("customers|")).forEach(expected::remove);
        return differences(
                expected,
                concat(
                        cluster.query("""
                SELECT t.name, h.key FROM stichtag.history h JOIN stichtag.layout l ON l.id = h.layout_id
                JOIN stichtag.contract c ON c.id = l.contract_id JOIN stichtag.source_table t ON t.id = c.table_id
                WHERE h.origin <> 's' AND h.event_us <= %d AND (t.name <> 'customers' OR h.event_us > %d) AND NOT starts_with(h.key, '%%!')""".formatted(Micros.of(truth.at), Micros.of(since.at))),
                        cluster.query("SELECT cause, detail FROM stichtag.quarantine")));
    }

    /**
     * The windows go by commit time, so a late change can only come of a watermark that passed too soon, or of a
     * duplicate. Each has one entry, which holds the sum of its changes and is the one that earlier audits saw.
     */
    private List<String> windows(Member pod, Instant at) {
        // This closes all that is due.
        List<String> found = new ArrayList<>(
                pod.client.get("/v1/late-changes/flow/turnover?limit=10").get("late_changes").items().stream()
                        .map(JsonValue::text)
                        .toList());
        long end = Micros.of(at) / 2_000_000 * 2_000_000;
        String entries = " FROM stichtag.window_entry WHERE series_id = " + SERIES + " AND end_us <= " + end;
        found.addAll(differences(
                cluster.query("""
                SELECT account_id, stichtag.micros(__event_time) / 2000000, sum(amount) FROM stichtag.payments_changes
                WHERE __origin = 'log' AND __op <> 'd' AND stichtag.micros(__event_time) < %d GROUP BY 1, 2
                HAVING sum(amount) <> 0""".formatted(end)),
                cluster.query("SELECT entity, start_us / 2000000, value" + entries + " AND value::numeric <> 0")));
        List<String> before = closings;
        closings = cluster.query("SELECT id, batch_id, entity, start_us, value" + entries + " ORDER BY id");
        Set<String> now = new HashSet<>(closings);
        before.stream().filter(entry -> !now.contains(entry)).forEach(entry -> found.add("closed anew: " + entry));
        return found;
    }

    /** The lines that one side has more often than the other. */
    private static List<String> differences(Collection<String> expected, Collection<String> found) {
        Map<String, Integer> surplus = new HashMap<>();
        expected.forEach(line -> surplus.merge(line, -1, Integer::sum));
        found.forEach(line -> surplus.merge(line, 1, Integer::sum));
        surplus.values().removeIf(count -> count == 0);
        return new TreeMap<>(surplus)
                .entrySet().stream()
                        .map(each -> (each.getValue() < 0 ? "missing " : "extra ") + each.getKey())
                        .toList();
    }

    private static List<String> concat(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
