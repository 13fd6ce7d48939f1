package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.value.Fields;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Work whose cost must not grow with what is stored. Each figure's name has the size. */
record Growth(Rig rig, int size) {
    private static final int BATCH = 5000;
    private static final String ROW = "/v1/tables/payments/rows/1";

    /** A millisecond apart. */
    private static Event event(String op, int n, long id) {
        return Event.payment(op, n, id, 1, n + ".00", "settled").committed(Payments.timeOf(n));
    }

    private static void push(Rig.Service service, Stream<Event> events) {
        JsonValue counts = service.client()
                .push(events.map(Event::toString)
                        .collect(Collectors.joining("\n"))
                        .getBytes(StandardCharsets.UTF_8));
        assertThat(counts.get("applied")).isEqualTo(counts.get("received"));
    }

    private <T> T time(String name, Supplier<T> work) {
        long started = System.nanoTime();
        T result = work.get();
        rig.figures.add(name + ", at " + size + ", ms", Figures.secondsSince(started) * 1000);
        return result;
    }

    private void timePush(String name, Rig.Service service, Stream<Event> events) {
        time(name, () -> {
            push(service, events);
            return name;
        });
    }

    private Rig.Service launch(String database) throws IOException {
        return rig.launch(Rig.LAUNCHER, rig.project("bank", Rig.Views.ONE), database, Map.of())
                .awaitReady();
    }

    /** One row with so many updates, which arrive newest batch first. */
    void busyRow() throws IOException {
        String database = rig.newDatabase();
        try (Rig.Service service = launch(database)) {
            IntPredicate late = n -> Math.abs(n - size / 2) < Rig.RUNS && n >= size / 2;
            for (int from = size - BATCH; from >= 0; from -= BATCH) {
                Stream<Event> batch = IntStream.rangeClosed(from + 1, from + BATCH)
                        .filter(late.negate())
                        .mapToObj(n -> event(n == 1 ? "c" : "u", n, 1));
                if (from < Rig.RUNS * BATCH) {
                    timePush("A batch in reverse order", service, batch);
                } else {
                    push(service, batch);
                }
            }
            for (int run = 0; run < Rig.RUNS; run++) {
                int middle = size / 2 + run;
                timePush("One late change in the middle", service, Stream.of(event("u", middle, 1)));
                assertThat(time("The first ten versions", () -> service.client().get(ROW + "/history?limit=10"))
                                .get("versions")
                                .items())
                        .extracting(version -> version.get("transaction").text())
                        .startsWith("1", "2")
                        .hasSize(10);
                assertThat(time(
                                        "The row in the middle",
                                        () -> service.client().get(ROW + "?as_of=" + Payments.timeOf(middle)))
                                .get("values")
                                .get("amount")
                                .text())
                        .isEqualTo(middle + ".00");
                service.client().get("/v1/features/account/1");
                assertThat(time(
                                        "A transaction in the middle",
                                        () -> service.client().get("/v1/sources/bank/transactions/" + middle))
                                .get("changes")
                                .items()
                                .get(0)
                                .get("before")
                                .get("amount")
                                .text())
                        .isEqualTo((middle - 1) + ".00");
            }
            rig.figures.add(
                    "A busy row, at " + size + ", resident MB",
                    service.process().peakResidentMegabytes());
        }
        rig.drop(database);
    }

    /** So many keys have lived before a truncate. Each later night has a thousand. */
    void nightlyTruncate() throws IOException {
        String database = rig.newDatabase();
        try (Rig.Service service = launch(database)) {
            for (int from = 0; from < size; from += BATCH) {
                push(service, IntStream.rangeClosed(from + 1, from + BATCH).mapToObj(n -> event("c", n, n)));
            }
            for (int night = 0; night <= Rig.RUNS; night++) {
                int start = size + 2000 * night + 1;
                timePush(
                        night == 0 ? "The truncate of all" : "A later truncate",
                        service,
                        Stream.of(Event.truncate("payments", start).committed(Payments.timeOf(start))));
                push(
                        service,
                        IntStream.rangeClosed(start + 1, start + 1000).mapToObj(n -> event("c", n, 9L * size + n)));
                assertThat(time(
                                        "Ten rows after a truncate",
                                        () -> service.client().get("/v1/tables/payments/rows?limit=10"))
                                .get("rows")
                                .items())
                        .hasSize(10);
            }
            assertThat(service.client()
                            .get("/v1/features/account/1?features=payments")
                            .get("values")
                            .get("payments")
                            .number())
                    .isEqualTo(1000);
        }
        rig.drop(database);
    }

    /** Customers with two accounts and a thousand payments each, which lie evenly among so many others. */
    void erasure() throws IOException {
        String database = rig.newDatabase();
        ProjectFolder project = rig.project("bank", Rig.Views.ALL_AND_INDEX).settings("""
                subjects:
                  customer: {table: customers, erase: all, owns: {accounts: {by: customer_id, erase: all}, payments: {by: account_id, of: accounts, erase: [memo, counterparty]}}}
                """);
        int subjects = Rig.RUNS + 1;
        try (Rig.Service service =
                rig.launch(Rig.LAUNCHER, project, database, Map.of()).awaitReady()) {
            push(
                    service,
                    IntStream.range(0, size / 100)
                            .boxed()
                            .flatMap(n -> Stream.of(
                                    Event.customer("c", 0, n, "low").atPosition(1),
                                    Event.of(
                                                    "accounts",
                                                    "c",
                                                    0,
                                                    n,
                                                    Fields.of("id", n)
                                                            .and("customer_id", n / 2)
                                                            .and("currency", "EUR")
                                                            .and("status", "open"))
                                            .atPosition(1))));
            for (int from = 0; from < size; from += BATCH) {
                push(
                        service,
                        IntStream.rangeClosed(from + 1, from + BATCH)
                                .mapToObj(n -> event("c", n, n)
                                        .with("memo", "order " + n)
                                        .with(
                                                "account_id",
                                                n % (size / 1000) < subjects
                                                        ? 2 * (n % (size / 1000)) + n / (size / 1000) % 2
                                                        : 2 * subjects + n % (size / 100 - 2 * subjects))));
            }
            service.process()
                    .awaitThat(
                            Duration.ofSeconds(1),
                            () -> Rig.number(database, "SELECT count(*) FROM stichtag.unsealed_delta") == 0
                                    && service.client()
                                            .get("/v1/status")
                                            .get("indexes")
                                            .items()
                                            .get(0)
                                            .get("lag_seconds")
                                            .text()
                                            .matches("0(\\.0*)?"));
            for (int customer = 0; customer < subjects; customer++) {
                Fields order =
                        Fields.of("subject", "customer").and("key", customer).and("reason", "a benchmark");
                JsonValue erasure = time(customer == 0 ? "A pod's first erasure" : "An erasure", () -> {
                    String path = "/v1/erasures/"
                            + service.client().post("/v1/erasures", order).get("id");
                    service.process()
                            .awaitThat(
                                    Duration.ofMillis(50),
                                    () -> service.client()
                                            .get(path)
                                            .get("state")
                                            .text()
                                            .equals("done"));
                    return service.client().get(path);
                });
                assertThat(erasure.get("records").get("payments").number()).isEqualTo(1000);
                assertThat(service.client()
                                .get("/v1/features/account/" + 2 * customer)
                                .get("values")
                                .text())
                        .contains("\"payments\":500", "\"counterparties\":0");
            }
        }
        rig.drop(database);
    }
}
