package dev.stichtag.feature;

import static dev.stichtag.harness.Event.account;
import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the seeded histories do not reach: caveats, odd keys and lineage's content. */
class LookupTest {

    private static final String RATES = """
            apiVersion: v3.1.0
            kind: DataContract
            id: bank.rates
            version: 1.0.0
            status: active
            schema:
              - name: rates
                physicalName: public.rates
                properties:
                  - {name: id, physicalType: text, primaryKey: true, primaryKeyPosition: 1}
                  - {name: quote, physicalType: text, primaryKey: true, primaryKeyPosition: 2}
                  - {name: rate, physicalType: 'numeric(8,4)', required: true}
                  - {name: fixed_on, physicalType: date}
            """;

    private static final String SPEND = """
            table: payments
            lookups:
              account: {table: accounts, key: account_id}
              rate: {table: rates, key: {quote: {value: 'E,UR'}, id: counterparty}, at: booked_at}
            entity: account.customer_id
            features:
              total: sum(amount)
              converted: sum(amount * rate.rate)
              daily: {value: sum(amount), time: booked_at, tumbling: 1d}
            """;

    private static final String FIXING = """
            table: payments
            lookups:
              rate: {table: rates, key: [counterparty, {value: 'E,UR'}]}
              then: {table: accounts, key: account_id, at: rate.fixed_on}
            entity: account_id
            zone: Europe/Berlin
            features:
              by_owner: {value: sum(amount), by: then.customer_id, time: rate.fixed_on, sliding: 1d}
            derived:
              of_eight: (by_owner ->> '8')::numeric + account_id
            """;

    @TempDir
    Path folder;

    private TestPod pod;

    @BeforeEach
    void start() {
        pod = TestPod.start(
                ProjectFolder.bank(folder)
                        .with("contracts/bank/rates.odcs.yaml", RATES)
                        .view("spend", SPEND)
                        .view("fixing", FIXING)
                        .view(
                                "score",
                                "table: accounts\nentity: id\nuses: {spend: owner}\nfeatures: {owner: customer_id}\nderived: {twice: 2 * spend.converted}"));
    }

    @AfterEach
    void stop() {
        pod.close();
    }

    private static String rate(String op, long seconds, String id, @Nullable String rate) {
        return Json.write(Event.of(
                        "rates",
                        op,
                        seconds,
                        0,
                        Fields.of("id", id)
                                .and("quote", "E,UR")
                                .and("rate", rate)
                                .and("fixed_on", "2026-03-03"))
                .envelope());
    }

    private static Event pay(long seconds, long id, long account, String amount) {
        return payment("c", seconds, id, account, amount, "settled").with("booked_at", at(seconds));
    }

    private List<String> caveats(String view, long entity, long seconds, String feature) {
        return TestPod.caveats(pod.features(view, entity, at(seconds), feature));
    }

    @Test
    void keysOfAnyLengthAndSpellingFindTheirRowAtTheRowsOwnTime() {
        List<String> keys = List.of("a,%2C", "é".repeat(500), "😀".repeat(251), "x".repeat(501));
        pod.push(account("c", 1, 10, 7));
        for (int i = 0; i < keys.size(); i++) {
            pod.push(
                    rate("c", 2, keys.get(i), "1.0001"),
                    pay(3, i, 10, "0.01").with("counterparty", keys.get(i)),
                    rate("u", 4, keys.get(i), "5"));
        }
        assertThat(pod.value("spend", 7, "converted", null)).isEqualTo("0.040004");

        pod.push(pay(5, 8, 10, "1.00").with("counterparty", keys.get(0)).with("booked_at", "infinity"));
        assertThat(pod.value("spend", 7, "converted", null)).isEqualTo("5.040004");
    }

    @Test
    void caveatsAndTheWatermarkCoverEveryTableThatIsRead() {
        pod.push(account("c", 1, 10, 7), account("c", 1, 11, 8), account("c", 1, 12, 9), rate("c", 1, "shop", "2"));
        pod.push(pay(2, 1, 10, "1.00"), pay(2, 2, 11, "1.00").with("booked_at", at(0)));
        pod.push(
                rate("u", 4, "shop", null),
                pay(5, 3, 10, "1.00"),
                account("u", 7, 12, 6).with("currency", "\0"));
        pod.vouch(at(10));

        assertThat(caveats("spend", 7, 4, "converted")).isEmpty();
        assertThat(caveats("spend", 7, 5, "total")).isEmpty();
        assertThat(List.of(caveats("spend", 7, 5, "converted"), caveats("score", 10, 5, "twice")))
                .containsOnly(List.of("quarantined_changes"));
        assertThat(List.of(caveats("spend", 8, 3, "converted"), caveats("score", 11, 3, "twice")))
                .containsOnly(List.of("before_history"));
        assertThat(List.of(caveats("spend", 6, 6, "total"), caveats("spend", 9, 6, "total")))
                .containsExactly(List.of("unknown_entity"), List.of());
        assertThat(List.of(caveats("spend", 6, 7, "total"), caveats("spend", 9, 7, "total")))
                .as("the old owner and the new one of an account whose move is quarantined")
                .allMatch(codes -> codes.contains("quarantined_changes"));

        pod.push(rate("u", 15, "shop", "not a number"));
        pod.vouch(at(20));
        assertThat(pod.features("spend", 7, "watermark", "total").get("as_of").text())
                .isEqualTo(at(20).toString());
        assertThat(pod.features("score", 10, "watermark", "twice").get("as_of").text())
                .isEqualTo(at(15).minusNanos(1000).toString());
    }

    @Test
    void lineageAndEffectsNameTheLookedUpRows() {
        pod.push(
                account("c", 1, 10, 7),
                rate("c", 1, "shop", "2"),
                pay(2, 1, 10, "5.00"),
                rate("u", 3, "shop", "3"),
                account("u", 4, 10, 8));

        JsonValue lineage = pod.lineage("spend", 8, "converted", null, 10);
        JsonValue lookups = lineage.get("changes").items().get(0).get("lookups");
        assertThat(lookups.get("account").get("transaction") + " "
                        + lookups.get("rate").get("transaction"))
                .isEqualTo("4 1");
        assertThat(lineage.get("changes")
                        .items()
                        .get(0)
                        .get("looked_up")
                        .get("rate")
                        .text())
                .isEqualTo("{\"rate\":\"2.0000\"}");
        assertThat(lineage.get("timeline").items())
                .singleElement()
                .satisfies(step -> assertThat(step.get("causes").items())
                        .extracting(cause -> cause.get("table") + " " + cause.get("key") + " " + step.get("new_value"))
                        .containsExactly("accounts 10 10.000000"));

        assertThat(effects("4")).contains("spend 7 total 5.00 0.00", "spend 8 converted 0.000000 10.000000");
        assertThat(effects("2")).contains("spend 7 total 0.00 5.00");
        assertThat(pod.services()
                        .reads()
                        .transactionImpact()
                        .of("bank", "3", ReadTime.LATEST, 0, 10)
                        .unlistedViews())
                .isEqualTo(Set.of("fixing", "spend"));
    }

    @Test
    void timesMayComeFromALookedUpRow() {
        long berlinMidnight = 14 * 3600;
        pod.push(
                account("c", 1, 10, 7),
                rate("c", 1, "shop", "2"),
                pay(2, 1, 10, "5.00"),
                account("u", berlinMidnight, 10, 8),
                account("u", berlinMidnight + 1, 10, 9));

        assertThat(pod.features("fixing", 10, at(berlinMidnight + 5))
                        .get("values")
                        .text())
                .isEqualTo("{\"by_owner\":{\"8\":\"5.00\"},\"of_eight\":\"15\"}");
        assertThat(pod.lineage("fixing", 10, "by_owner", at(200_000), 10)
                        .get("timeline")
                        .items())
                .extracting(step -> step.get("at") + " "
                        + step.get("causes").items().stream()
                                .map(cause -> cause.get("cause") + " " + cause.get("table"))
                                .toList())
                .containsExactly(
                        "2026-03-02T23:00:00Z [change accounts, entry rates]", "2026-03-03T23:00:00Z [expiry rates]");
    }

    private List<String> effects(String transaction) {
        return TestPod.wire(pod.services().reads().transactionImpact().of("bank", transaction, ReadTime.LATEST, 0, 10))
                .get("features")
                .items()
                .stream()
                .map(each -> Stream.of("view", "entity", "feature", "old_value", "new_value")
                        .map(name -> each.get(name).text())
                        .collect(Collectors.joining(" ")))
                .toList();
    }

    @Test
    void customerWithABusyAccountIsReadLessTheExcludedRow() {
        pod.push(account("c", 1, 10, 7), account("c", 1, 11, 7), pay(2, 5000, 11, "0.50"));
        pod.push(LongStream.range(0, 300).mapToObj(id -> pay(2, id, 10, "1.00")).toArray());
        pod.push(pay(3, 6000, 10, "0.25"));
        assertThat(pod.value("spend", 7, "total", null)).isEqualTo("300.75");
        RequestInputs.Sent sent = new RequestInputs.Sent(Map.of(), Map.of("", List.of("6000")));
        Serving.Request request = new Serving.Request("spend", view -> List.of("7"), List.of("total"), view -> sent);
        assertThat(pod.services()
                        .reads()
                        .features()
                        .answer(ReadTime.LATEST, List.of(request))
                        .await()
                        .indefinitely()
                        .answers()
                        .get(0)
                        .result()
                        .values())
                .containsExactly("300.50");
    }

    @Test
    void featureWithoutLookupsKeepsTheFingerprintOfItsStoredWindows() {
        assertThat(pod.services()
                        .definitions()
                        .serving()
                        .views()
                        .get("account_activity")
                        .feature("daily_volume")
                        .fingerprint())
                .isEqualTo("533c3a385155558ba359e35a45304b17");
    }
}
