package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;

/** The fraud project's training set from CSV to CSV, by the service and by DuckDB over ready-made history tables. */
record FraudTraining(Rig rig, CardHistory history) {
    private static final String SET =
            "card,customer_spend,customer_logins,card_activity&entity=card.id=card_id&exclude=payments=payment_id";

    private static final String JOINS = """
    COPY (
      WITH label AS MATERIALIZED (SELECT payment_id, card_id, customer_id, amount::decimal(18,2) AS asked, counterparty AS payee, event_timestamp::timestamptz AS t
        FROM read_csv('%s', types = {amount: 'text', event_timestamp: 'text'})),
      converted AS (SELECT payments.*, amount::decimal(24,2) * eur AS in_eur FROM payments ASOF JOIN rates ON rates.currency = payments.currency AND booked_at >= rates.since),
      activity AS (
        SELECT payment_id, count_if(booked_at > t - interval '5m') AS payments_5m, count_if(booked_at > t - interval '1h') AS payments_1h,
          count_if(booked_at > t - interval '24h') AS payments_24h, max(booked_at) AS latest, bool_or(counterparty = payee) AS known,
          avg(amount) FILTER (booked_at > t - interval '720h' AND status = 'settled') AS average
        FROM label JOIN payments p USING (card_id) WHERE since <= t AND until > t AND id <> payment_id GROUP BY payment_id),
      held AS MATERIALIZED (SELECT payment_id, t, id AS card_id FROM label JOIN cards USING (customer_id) WHERE since <= t AND until > t),
      spend AS (
        SELECT payment_id, sum(in_eur) FILTER (booked_at > t - interval '24h') AS eur_24h, sum(in_eur) FILTER (booked_at > t - interval '720h') AS eur_30d,
          sum(amount) FILTER (booked_at > t - interval '168h' AND currency = 'EUR') AS eur, sum(amount) FILTER (booked_at > t - interval '168h' AND currency = 'USD') AS usd,
          sum(amount) FILTER (booked_at > t - interval '168h' AND currency = 'GBP') AS gbp, count_if(status = 'charged_back') AS chargebacks
        FROM held JOIN converted USING (card_id) WHERE since <= t AND until > t AND id <> payment_id GROUP BY payment_id),
      visits AS (SELECT payment_id, count(*) AS logins FROM label JOIN logins USING (customer_id) WHERE since <= t AND created_at > t - interval '168h' GROUP BY payment_id)
      SELECT payment_id, status, risk_tier, spend.* EXCLUDE (payment_id), logins, activity.* EXCLUDE (payment_id), asked / average AS ratio, epoch(t) - epoch(latest) AS pause
      FROM label ASOF JOIN cards ON cards.id = card_id AND t >= cards.since ASOF JOIN customers ON customers.id = cards.customer_id AND t >= customers.since
        LEFT JOIN spend USING (payment_id) LEFT JOIN visits USING (payment_id) LEFT JOIN activity USING (payment_id) ORDER BY payment_id) TO '%s'""";

    /** The labels that are equal. DuckDB divides in floats, and has a null for a sum or a count of nothing. */
    private static final String EQUAL = """
    SELECT count(*) FROM read_csv('%s', sample_size = -1) JOIN read_csv('%s', sample_size = -1) USING (payment_id)
    WHERE [card__status, card__risk_tier] = [status, risk_tier] AND card_activity__new_counterparty = (known IS NOT TRUE)
      AND card_activity__last_payment_at IS NOT DISTINCT FROM latest AND card_activity__seconds_since_last IS NOT DISTINCT FROM pause
      AND [customer_spend__volume_eur_24h, customer_spend__volume_eur_30d, customer_spend__chargebacks, customer_logins__logins_7d,
           card_activity__payments_5m, card_activity__payments_1h, card_activity__payments_24h]
        = list_transform([eur_24h, eur_30d, chargebacks, logins, payments_5m, payments_1h, payments_24h], x -> coalesce(x, 0))
      AND list_transform(['EUR', 'USD', 'GBP'], x -> coalesce((customer_spend__volume_7d ->> x)::double, 0)) = list_transform([eur, usd, gbp], x -> coalesce(x, 0))
      AND abs(coalesce(card_activity__average_30d, -1) - coalesce(average, -1)) < 1e-9
      AND abs(coalesce(card_activity__amount_to_average, -1) - coalesce(ratio, -1)) < 0.00501""";

    void measure(Rig.Service service, String name) throws Exception {
        Path ours = rig.folder.resolve("fraud-set.csv");
        Path theirs = rig.folder.resolve("fraud-joined.csv");
        Path labels = rig.folder.resolve("fraud-labels.csv");
        Files.write(labels, history.labels(1));
        int count = history.labels(1).size() - 1;
        rig.figures.add(name + ", first after the load, labels/s", count / seconds(service, SET, labels, ours));
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement sql = duck.createStatement()) {
            sql.execute("SET TimeZone = 'UTC'; SET memory_limit = '4GB'; SET temp_directory = '"
                    + rig.folder.resolve("duckdb") + "'");
            for (String table : CardHistory.TABLES.keySet()) {
                sql.execute(
                        "CREATE TABLE %1$s (%2$s, since timestamptz, until timestamptz); COPY %1$s FROM '%3$s' (HEADER false)"
                                .formatted(
                                        table,
                                        CardHistory.TABLES.get(table),
                                        Files.write(theirs, history.history(table))));
            }
            for (int run = 0; run < Rig.RUNS; run++) {
                long started = System.nanoTime();
                sql.execute(JOINS.formatted(labels, theirs));
                rig.figures.add(name + ", by DuckDB, labels/s", count / Figures.secondsSince(started));
                rig.figures.add(name + ", labels/s", count / seconds(service, SET, labels, ours));
            }
            ResultSet equal = sql.executeQuery(EQUAL.formatted(ours, theirs));
            equal.next();
            assertThat(equal.getInt(1)).isEqualTo(count);
        }
        Files.write(labels, history.labels(10));
        rig.figures.add(name + ", tenfold, labels/s", 10 * count / seconds(service, SET, labels, theirs));
        List<String> once = Files.readAllLines(ours);
        try (Stream<String> lines = Files.lines(theirs)) {
            assertThat(lines.skip(1 + 9L * count).toList()).isEqualTo(once.subList(1, once.size()));
        }
    }

    /** @param features and what else the query holds */
    static double seconds(Rig.Service service, String features, Path labels, Path output) throws IOException {
        long started = System.nanoTime();
        try (InputStream set = service.client()
                .open(
                        "/v1/training-sets?features=" + features,
                        "text/csv",
                        HttpRequest.BodyPublishers.ofFile(labels))) {
            Files.copy(set, output, StandardCopyOption.REPLACE_EXISTING);
        }
        return Figures.secondsSince(started);
    }
}
