package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Stores;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Json;
import dev.stichtag.value.Values;
import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** The four views of a payment in one request, and the same features as one prepared statement on the source's tables. */
final class FraudScoring {
    private static final Duration RUN = Duration.ofSeconds(5);
    private static final int COMMITS_PER_SECOND = 20;

    private static final String REQUEST = """
    {"requests": [{"view": "card", "entity": %1$d}, {"view": "customer_logins", "entity": %2$d},
     {"view": "customer_spend", "entity": %2$d, "exclude": {"payments": 5}},
     {"view": "card_activity", "entity": %1$d, "exclude": {"payments": 5}, "request": {"amount": 20, "counterparty": "shop-3"}}]}""";

    private static final String STATEMENT = """
    WITH asked AS NOT MATERIALIZED (SELECT ?::bigint AS card, ?::bigint AS customer, ?::timestamptz AS t)
    SELECT status, (SELECT risk_tier FROM customers WHERE id = cards.customer_id),
      (SELECT count(*) FROM logins WHERE customer_id = customer AND created_at > t - interval '168h') AS logins_7d,
      spend.*, activity.*, round(20 / average_30d, 2) AS amount_to_average, extract(epoch FROM t - last_payment_at) AS seconds_since_last
    FROM asked JOIN cards ON id = card,
    LATERAL (
      SELECT coalesce(sum(day), 0) AS volume_eur_24h, coalesce(sum(month), 0) AS volume_eur_30d, coalesce(sum(back), 0) AS chargebacks,
        coalesce(jsonb_object_agg(currency, week::text) FILTER (WHERE week > 0), '{}') AS volume_7d
      FROM (SELECT currency, sum(eur) FILTER (WHERE booked_at > t - interval '24h') AS day, sum(eur) AS month,
              sum(amount) FILTER (WHERE booked_at > t - interval '168h') AS week, count(*) FILTER (WHERE status = 'charged_back') AS back
            FROM (SELECT p.*, CASE WHEN booked_at > t - interval '720h' THEN amount * (SELECT eur FROM rates_history r
                      WHERE r.currency = p.currency AND since <= booked_at ORDER BY since DESC LIMIT 1) END AS eur
                  FROM cards held JOIN payments p ON card_id = held.id WHERE held.customer_id = customer AND p.id <> 5 OFFSET 0) priced
            GROUP BY currency) currencies) spend,
    LATERAL (
      SELECT count(*) FILTER (WHERE booked_at > t - interval '5m') AS payments_5m, count(*) FILTER (WHERE booked_at > t - interval '1h') AS payments_1h,
        count(*) FILTER (WHERE booked_at > t - interval '24h') AS payments_24h, max(booked_at) AS last_payment_at,
        avg(amount) FILTER (WHERE booked_at > t - interval '720h' AND p.status = 'settled') AS average_30d,
        (bool_or(counterparty = 'shop-3') IS NOT TRUE)::text AS new_counterparty
      FROM payments p WHERE card_id = card AND p.id <> 5) activity""";

    private final Rig rig;
    private final CardHistory history;
    private final String source;

    FraudScoring(Rig rig, CardHistory history) throws SQLException, IOException {
        this.rig = rig;
        this.history = history;
        source = rig.newDatabase();
        try (Connection connection = Stores.connect(source);
                Statement sql = connection.createStatement()) {
            for (String table : CardHistory.TABLES.keySet()) {
                List<String> columns = CardHistory.columns(table);
                sql.execute("CREATE TABLE %s_history (%s, since timestamptz, until timestamptz)"
                        .formatted(table, CardHistory.TABLES.get(table)));
                connection
                        .unwrap(PGConnection.class)
                        .getCopyAPI()
                        .copyIn(
                                "COPY " + table + "_history FROM STDIN (FORMAT csv)",
                                new StringReader(String.join("\n", history.history(table))));
                sql.execute(
                        "CREATE TABLE %1$s AS SELECT %2$s FROM %1$s_history WHERE until = 'infinity'; ALTER TABLE %1$s ADD PRIMARY KEY (%3$s)"
                                .formatted(table, String.join(", ", columns), columns.get(0)));
            }
            for (String index : List.of(
                    "payments (card_id, booked_at)",
                    "cards (customer_id)",
                    "logins (customer_id, created_at)",
                    "rates_history (currency, since)")) {
                sql.execute("CREATE INDEX ON " + index);
            }
            sql.execute("VACUUM ANALYZE");
        }
    }

    /** @param busy whether each side takes 1,000 payments a second meanwhile */
    void measure(Rig.Service service, String name, boolean busy) throws Exception {
        String[] requests = requests();
        Reads.Call<HttpConnection> ask =
                (connection, random) -> connection.post("/v1/features", requests[random.nextInt(requests.length)]);
        Reads.nanos(Reads.WARM_UP, () -> new HttpConnection(service.url()), ask);
        Client client = service.client();
        for (int run = 0; run < Rig.RUNS; run++) {
            Queue<List<CardHistory.Version>> pushed = new ArrayDeque<>();
            time(
                    name,
                    busy,
                    () -> {
                        List<CardHistory.Version> payments = history.paymentsOfNow(1000 / COMMITS_PER_SECOND);
                        pushed.add(payments);
                        return client.push(history.changes(payments));
                    },
                    () -> Reads.nanos(RUN, () -> new HttpConnection(service.url()), ask));
            try (Connection writer = Stores.connect(source);
                    Statement insert = writer.createStatement()) {
                time(
                        name + ", by SQL",
                        busy,
                        () -> insert.execute(pushed.remove().stream()
                                .map(payment -> payment.values().stream()
                                        .map(Object::toString)
                                        .collect(Collectors.joining("','", "('", "')")))
                                .collect(Collectors.joining(",", "INSERT INTO payments VALUES ", ""))),
                        () -> Reads.nanos(
                                RUN,
                                () -> Stores.connect(source),
                                (connection, random) ->
                                        bySql(connection, random.nextInt(CardHistory.CARDS), Instant.now())));
            }
        }
        assertSameValues(service, requests);
    }

    /** In turns with and without a decision id. */
    void measureDecisions(Rig.Service service, String name, int clients) throws Exception {
        AtomicLong ids = new AtomicLong();
        String prefix = "payment-" + clients + "-";
        String[] requests = requests();
        Reads.Call<HttpConnection> plain =
                (connection, random) -> connection.post("/v1/features", requests[random.nextInt(requests.length)]);
        Reads.Call<HttpConnection> recorded = (connection, random) -> connection.post(
                "/v1/features",
                "{\"decision\": {\"id\": \"" + prefix + ids.incrementAndGet() + "\", \"model\": \"m\"}, "
                        + requests[random.nextInt(requests.length)].substring(1));
        Reads.nanos(Reads.WARM_UP, () -> new HttpConnection(service.url()), recorded);
        for (int run = 0; run < Rig.RUNS; run++) {
            time(
                    name,
                    false,
                    () -> true,
                    () -> Reads.nanos(RUN, clients, () -> new HttpConnection(service.url()), recorded));
            time(
                    name + ", without",
                    false,
                    () -> true,
                    () -> Reads.nanos(RUN, clients, () -> new HttpConnection(service.url()), plain));
        }
        assertThat(service.client()
                        .get("/v1/decisions/" + prefix + ids.get())
                        .get("verified")
                        .isTrue())
                .isTrue();
    }

    private String[] requests() {
        return IntStream.range(0, CardHistory.CARDS)
                .mapToObj(card -> REQUEST.formatted(card, history.holder(card)))
                .toArray(String[]::new);
    }

    private void time(String name, boolean busy, Callable<?> commit, Callable<long[]> reads) throws Exception {
        long started = System.nanoTime();
        FutureTask<Double> writing = new FutureTask<>(() -> {
            for (long step = 0; busy && step < RUN.toSeconds() * COMMITS_PER_SECOND; step++) {
                TimeUnit.NANOSECONDS.sleep(started + step * 1_000_000_000 / COMMITS_PER_SECOND - System.nanoTime());
                commit.call();
            }
            return Figures.secondsSince(started);
        });
        new Thread(writing).start();
        long[] nanos = reads.call();
        double written = writing.get();
        rig.figures.add(name + ", /s", nanos.length / (double) RUN.toSeconds());
        rig.figures.add(name + ", p99 ms", Figures.percentile(nanos, 99));
        if (busy) {
            rig.figures.add(name + ", writes behind, s", Math.max(0, written - RUN.toSeconds()));
        }
    }

    private Map<String, @Nullable String> bySql(Connection connection, int card, Instant at) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(STATEMENT)) {
            statement.setLong(1, card);
            statement.setLong(2, history.holder(card));
            statement.setObject(3, at.atOffset(ZoneOffset.UTC));
            ResultSet row = statement.executeQuery();
            row.next();
            Map<String, @Nullable String> values = new HashMap<>();
            for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                values.put(row.getMetaData().getColumnLabel(i), row.getString(i));
            }
            return values;
        }
    }

    private void assertSameValues(Rig.Service service, String[] requests) throws Exception {
        try (HttpConnection http = new HttpConnection(service.url());
                Connection connection = Stores.connect(source)) {
            for (int card = 0; card < requests.length; card += 29) {
                JsonValue answer = new JsonValue(Json.parse(http.post("/v1/features", requests[card])));
                Map<String, Object> ours = new HashMap<>();
                Map<String, Object> theirs = new HashMap<>();
                answer.get("results")
                        .items()
                        .forEach(result -> result.get("values")
                                .members()
                                .forEach((name, value) -> ours.put(name, comparable(name, value.text()))));
                bySql(connection, card, Instant.parse(answer.get("as_of").text()))
                        .forEach((name, text) -> theirs.put(name, comparable(name, String.valueOf(text))));
                assertThat(ours).as("card " + card).isEqualTo(theirs);
            }
        }
    }

    private static Object comparable(String name, String text) {
        if (name.equals("last_payment_at") && !text.equals("null")) {
            return Values.parse(ColumnType.INSTANT, text);
        }
        return text.startsWith("{")
                ? Json.parseTexts(text)
                : text.matches("[\\d.]+") ? new BigDecimal(text).stripTrailingZeros() : text;
    }

    /** The address of the source's database. */
    String source() {
        return source;
    }
}
