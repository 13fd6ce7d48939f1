package dev.stichtag.reconcile;

import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.Commands;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The engine against plain SQL on a real source, for sequences, decay, months, roles and latest rows. */
class ReconciledKindsTest extends SourceAndStream {
    @Test
    void whatOneSnapshotCanGiveIsComparedAndTheRestIsNamed() {
        Stores.execute(source, """
                CREATE TABLE fees (status text, since bigint, fee numeric(4,2), PRIMARY KEY (status, since));
                INSERT INTO fees VALUES ('settled', 3, 0.10), ('settled', 20, 0.25), ('pending', 10, 0.50);
                INSERT INTO payments SELECT n, n % 3, 'shop-' || n % 4, n * 37 % 11 - 2.5, CASE n % 5 WHEN 0 THEN 'pending' ELSE 'settled' END, NULL,
                    CASE WHEN n % 9 > 0 THEN date_trunc('hour', now()) - n / 2 * interval '79 hours' END FROM generate_series(1, 40) n""");
        ProjectFolder project = ProjectFolder.bank(folder).source("url: " + source);
        assertThat(Commands.run("contract", "init", "--project", folder, "--table", "fees")
                        .exitCode())
                .isZero();
        pod = TestPod.start(project.view("kinds", """
                table: payments
                entity: {party: {holder: account_id, self: id}}
                time: booked_at
                zone: Europe/Berlin
                lookups: {tariff: {table: fees, key: {status: status}, latest: {since: id}}}
                features:
                  held: {value: sum(amount), where: role = 'holder'}
                  by_role: {value: count(*), by: role}
                  fees: sum(tariff.fee)
                  month_before: {value: sum(amount), sliding: 1mo, offset: 1mo}
                  last3: "last(amount, 3)"
                  top2: {value: "top(counterparty, 2)", by: status}
                  top_amounts: "top(amount, 3)"
                  largest: "max_by(counterparty, amount)"
                  earliest: "min_by(amount, booked_at)"
                  owes: bool_or(amount < 0)
                  settled: bool_and(status = 'settled')
                  recent: {value: sum(amount), half_life: 7d}
                  recent_count: {value: count(*), half_life: 1h, by: status}
                  recent_average: {value: avg(amount), half_life: 1d}
                  average: {over: timeline, value: avg(held)}
                outcomes: {coming: {value: count(*), within: 1d}}
                """));
        pod.push(payment("r", 1, 1, 1, "99.00", "settled")
                .with("booked_at", Instant.now().minus(Duration.ofDays(40))));

        JsonValue first = reconcile(new Reconciler.Order(false, Set.of("payments", "fees"), false));
        assertThat(differences(first, "feature", "view", "feature", "fault"))
                .as(first.text())
                .contains(Stream.of(
                                "held",
                                "by_role",
                                "fees",
                                "month_before",
                                "last3",
                                "top2",
                                "top_amounts",
                                "largest",
                                "earliest",
                                "owes",
                                "settled",
                                "recent",
                                "recent_count",
                                "recent_average")
                        .map(name -> "kinds " + name + " rows")
                        .toArray(String[]::new));

        JsonValue second = reconcile(DRY);
        assertThat(differences(second, "feature", "entity", "feature", "stream_value", "batch_value"))
                .isEmpty();
        assertThat(second.get("state").text()).isEqualTo("succeeded");
        assertThat(Pattern.compile("kinds:\\w+")
                        .matcher(second.get("not_checked").text())
                        .results()
                        .map(MatchResult::group))
                .containsExactlyInAnyOrder("kinds:average", "kinds:coming");
        assertThat(pod.value("kinds", 1, "by_role", null)).isEqualTo("{\"holder\":14,\"self\":1}");
    }
}
