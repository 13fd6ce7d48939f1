package dev.stichtag.cli.demo;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.store.embedded.LocalServerFailure;
import dev.stichtag.value.Fields;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.net.http.HttpRequest;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Does things to the bank, and prints what the live service then says. */
record Tour(Bank bank, Client client, String bootstrapServers, PrintWriter out) {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final String ACCOUNT = "/v1/features/account/" + Bank.TOUR_ACCOUNT;
    private static final String CUSTOMER = "/v1/features/customer/" + Bank.TOUR_CUSTOMER;
    private static final String INVOICES = "/v1/search/memos?q=invoices&filter.account_id=" + Bank.TOUR_ACCOUNT;
    private static final String WINDOWS =
            "/v1/features/account_activity/" + Bank.TOUR_ACCOUNT + "/daily_volume/windows";

    void give() throws IOException, InterruptedException {
        List<Instant> life = lifeOfPayment();
        List<Instant> tiers = raisedRiskTier();
        secondDelivery();
        deletedPayment();
        lateChange();
        trainingSet(List.of(life.get(0), life.get(1), tiers.get(0), tiers.get(1)));
        lostChange();
    }

    private List<Instant> lifeOfPayment() throws InterruptedException {
        out.println("\n1. A payment goes pending, settled, returned. History has all three.");
        List<Instant> times = List.of(
                bank.execute("INSERT INTO payments VALUES (100, 10, 'shop-1', 250.00, 'pending', 'invoice 7', now())"),
                bank.execute("UPDATE payments SET status = 'settled' WHERE id = 100"),
                bank.execute("UPDATE payments SET status = 'returned' WHERE id = 100"));
        awaitWatermark(times.get(2));
        for (JsonValue version : client.get("/v1/tables/payments/rows/100/history")
                .get("versions")
                .items()) {
            out.printf(
                    Locale.ROOT,
                    "   %-27s  %-8s  transaction %s  balance then %s%n",
                    version.get("event_time"),
                    version.get("values").get("status"),
                    version.get("transaction"),
                    value(ACCOUNT + "?as_of=" + version.get("event_time"), "balance"));
        }
        return times;
    }

    private List<Instant> raisedRiskTier() throws InterruptedException {
        out.println("\n2. A customer's risk tier is raised. The earlier instant still shows the old one.");
        List<Instant> times = List.of(
                bank.execute("SELECT 1"),
                bank.execute("UPDATE customers SET risk_tier = 'high' WHERE id = " + Bank.TOUR_CUSTOMER));
        awaitWatermark(times.get(1));
        times.forEach(time -> out.printf(
                Locale.ROOT, "   as of %-27s  risk_tier %s%n", time, value(CUSTOMER + "?as_of=" + time, "risk_tier")));
        return times;
    }

    private void secondDelivery() throws InterruptedException {
        out.println("\n3. A settlement is delivered twice. The balance stays.");
        bank.execute("INSERT INTO payments VALUES (101, 10, 'shop-2', 75.50, 'pending', 'invoice 8', now())");
        awaitWatermark(bank.execute("UPDATE payments SET status = 'settled' WHERE id = 101"));
        JsonValue kafka =
                client.get("/v1/tables/payments/rows/101").get("change").get("kafka");
        out.println("   after the settlement: balance " + value(ACCOUNT, "balance"));
        JsonValue counts = client.push(KafkaRecords.line(
                bootstrapServers,
                kafka.get("topic").text(),
                (int) kafka.get("partition").number(),
                kafka.get("offset").number()));
        out.println(counts.format("   its Kafka record again: {applied} applied, {duplicate} duplicate, balance ")
                + value(ACCOUNT, "balance"));
    }

    private void deletedPayment() throws InterruptedException {
        out.println("\n4. That payment is deleted. The balance and the search forget it, and a receipt does not.");
        String receipt = client.get(ACCOUNT).get("receipt").text();
        search("before the delete", "");
        awaitWatermark(bank.execute("DELETE FROM payments WHERE id = 101"));
        out.println("   now: balance " + value(ACCOUNT, "balance"));
        out.println("   with the receipt of the answer before: balance "
                + value(ACCOUNT + "?receipt=" + receipt, "balance"));
        search("after the delete", "");
        search("with that receipt", "&receipt=" + receipt);
    }

    private void search(String when, String parameters) {
        List<JsonValue> hits = client.get(INVOICES + parameters).get("hits").items();
        out.println("   memos that match 'invoices', " + when + ": " + hits.size());
        hits.stream()
                .sorted(Comparator.comparing(hit -> hit.get("key").text()))
                .forEach(hit -> out.println(
                        hit.format("     payment {key}: {values.memo}, from transaction {change.transaction}")));
    }

    private void lateChange() throws InterruptedException {
        out.println(
                "\n5. Bookings are backdated into a day that has closed. Each revises it, and the old values stay.");
        awaitWatermark(
                bank.execute(
                        "INSERT INTO payments VALUES (102, 10, 'shop-3', 40.00, 'settled', 'backdated', date_trunc('day', now()) - interval '5 days' + interval '12 hours')"));
        awaitWatermark(
                bank.execute(
                        "INSERT INTO payments SELECT 103, 10, 'shop-4', 2.50, 'settled', 'backdated', booked_at FROM payments WHERE id = 102"));
        List<JsonValue> windows = client.get(WINDOWS).get("windows").items();
        JsonValue window = windows.get(windows.size() - 1);
        out.println("   daily_volume of the day from " + window.get("start"));
        for (JsonValue revision : window.get("revisions").items()) {
            out.printf(
                    Locale.ROOT,
                    "   revision %s: %6s  %s%n",
                    revision.get("revision"),
                    revision.get("value"),
                    revision.get("causes").items().stream()
                            .map(cause -> cause.format("late: payment {key}, transaction {transaction}"))
                            .findFirst()
                            .orElse("at its closing"));
        }
    }

    private void trainingSet(List<Instant> times) throws IOException {
        out.println("\n6. A training set. Each label sees its own time and nothing later.");
        String labels = times.stream()
                .map(time -> Bank.TOUR_ACCOUNT + "," + Bank.TOUR_CUSTOMER + "," + time + "\n")
                .collect(Collectors.joining("", "account_id,id,time\n", ""));
        try (InputStream set = client.open(
                "/v1/training-sets?features=account:balance,customer:risk_tier",
                "text/csv",
                HttpRequest.BodyPublishers.ofString(labels))) {
            new String(set.readAllBytes(), StandardCharsets.UTF_8).lines().forEach(line -> out.println("   " + line));
        }
        out.println("   Today's rows would have given every label the balance " + value(ACCOUNT, "balance")
                + " and the tier " + value(CUSTOMER, "risk_tier") + ".");
    }

    private void lostChange() throws InterruptedException {
        out.println("\n7. A change is lost on its way. Reconciliation finds it, and repairs it.");
        awaitWatermark(bank.executeUnseen("payments", "UPDATE payments SET amount = 25.00 WHERE id = 2"));
        out.println("   the source corrects a payment from 20.00 to 25.00, and we still say: balance "
                + value(ACCOUNT, "balance"));
        JsonValue run = client.reconcile(new Fields(), state -> {});
        out.println(run.format("   reconciliation {state}: {row_differences} row differs, {repaired_rows} repaired"));
        client.get("/v1/reconciliations/" + run.get("id") + "/differences").get("differences").items().stream()
                .filter(difference -> difference.get("feature").text().equals("balance"))
                .map(
                        difference -> difference.format(
                                "   its log: balance {stream_value} in the stream, {batch_value} at the source, because of row {rows}"))
                .forEach(out::println);
        List<JsonValue> steps =
                client.get(ACCOUNT + "/balance/lineage").get("timeline").items();
        out.println("   now: balance " + value(ACCOUNT, "balance") + ", and its last step has the origin "
                + steps.get(steps.size() - 1).get("causes").items().get(0).get("origin"));
    }

    private JsonValue value(String path, String feature) {
        return client.get(path).get("values").get(feature);
    }

    private void awaitWatermark(Instant instant) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            JsonValue source = client.get("/v1/status").get("sources").items().get(0);
            if (!source.get("watermark").isNull()
                    && !Instant.parse(source.get("watermark").text()).isBefore(instant)) {
                return;
            }
            if (System.nanoTime() - deadline > 0) {
                throw new LocalServerFailure(
                        "The watermark did not reach " + instant + ": " + source.get("holding") + ".");
            }
            Thread.sleep(100);
        }
    }
}
