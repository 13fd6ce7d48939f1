package dev.stichtag.server.console;

import static dev.stichtag.harness.Event.at;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.Bank;
import dev.stichtag.cli.demo.LocalService;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.search.ModelServer;
import dev.stichtag.server.access.LocalIssuer;
import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.store.embedded.LoopbackPorts;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpRequest;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The packaged service with access control, and a bank with something for each page to show. */
final class ServedBank implements AutoCloseable {
    static final String READER = "key-of-the-auditor-0123456789";
    static final String ERASER = "key-of-the-eraser-0123456789";
    static final String POLLER = "console_poller";
    static final String OPERATOR = "key-of-the-operator-0123456789";

    /** Beyond what a double holds exactly. */
    static final long RICH_ACCOUNT = 9_007_199_254_740_993L;

    static final String FORTUNE = "9007199254740993.10";
    static final long BUSY_ACCOUNT = 12;
    static final long HOUR = 3600;

    private static final String SETTINGS = """
            sources:
              bank: {kind: postgres, topic_prefix: bank, url: "%1$s", debezium: {decimal.handling.mode: string}}
              cards: {kind: postgres, topic_prefix: cards}
              branches: {kind: postgres, topic_prefix: branches, url: "%2$s", poll: {every: 500ms, overlap: 1s}}
              shop: {kind: postgres, topic_prefix: shop, url: "postgresql://nobody@127.0.0.1:%3$d/shop", debezium: {decimal.handling.mode: string}}
            indexes:
              memos: {table: payments, text: [memo, counterparty], filters: [status]}
              texts: {table: payments, text: memo, filters: [status], embedding: {url: "%4$s", model: mini, api_key: "${MODEL_KEY}"}}
            subjects:
              order: {table: orders, erase: [note]}
            reconciliation: {cron: "off"}
            """;
    private static final String CONTRACT = """
            apiVersion: v3.1.0
            kind: DataContract
            id: %1$s
            version: 1.0.0
            status: active
            schema:
              - name: %1$s
                physicalName: public.%1$s
                properties:
                  [{name: id, primaryKey: true, physicalType: %2$s}]
            """;

    final String source = Stores.create();
    final String store;
    final ProjectFolder project;
    final LocalIssuer issuer = new LocalIssuer();

    private final ModelServer model = new ModelServer();
    private final @Nullable LocalPostgres withVectors;
    private final Supplier<LocalService> launch;
    private LocalService service;
    private final Client operator;
    private final List<Object> lines = new ArrayList<>();
    private final Map<Long, Instant> bookings = new HashMap<>();
    private final List<String> statements = new ArrayList<>();

    /** Below those of the source, so that its snapshots have seen them. */
    private int transaction = 400;

    /** Starts the service, without waiting for it. */
    ServedBank(Path folder) throws SQLException, IOException {
        try (Bank bank = new Bank(Stores.connect(source))) {
            bank.createTables();
            bank.execute("""
                    TRUNCATE customers, accounts, payments;
                    CREATE TABLE branches AS SELECT 1::bigint AS id, 'Kiel'::text AS city, now() AS updated_at;
                    ALTER TABLE branches ADD PRIMARY KEY (id);
                    CREATE TABLE desks AS SELECT n::bigint AS id, 'Kiel'::text AS city, now() - interval '1 day' AS updated_at FROM generate_series(1, 305) n;
                    ALTER TABLE desks ADD PRIMARY KEY (id);
                    CREATE ROLE %1$s LOGIN PASSWORD 'reads'; GRANT SELECT ON branches, desks TO %1$s""".formatted(POLLER));
        }
        project = writeProject(folder);
        String bin = System.getenv("STICHTAG_PGVECTOR_BIN");
        withVectors = bin == null
                ? null
                : Stores.quickToConnect(
                        LocalPostgres.start(folder.resolve("store"), Map.of("fsync", "off"), Path.of(bin)));
        Map<String, String> environment = new HashMap<>(issuer.settings());
        store = withVectors == null ? Stores.migrated() : withVectors.url();
        environment.put("STICHTAG_STORE_URL", store);
        environment.put(
                "STICHTAG_API_KEYS",
                "auditor:read:" + READER + ",ops:operate+ingest:" + OPERATOR + ",privacy:erase:" + ERASER);
        environment.put("MODEL_KEY", ModelServer.KEY);
        int port = LoopbackPorts.next();
        launch = () -> LocalService.launch(project.path(), port, environment, folder.resolve("service.log"));
        service = launch.get();
        operator = new Client(service.url(), () -> OPERATOR);
    }

    private ProjectFolder writeProject(Path folder) {
        return ProjectFolder.bank(folder.resolve("project"))
                .with(
                        "stichtag.yaml",
                        SETTINGS.formatted(
                                source,
                                source.replaceFirst("//.*@", "//" + POLLER + ":reads@"),
                                LoopbackPorts.next(),
                                model.url()))
                .with("contracts/cards/cards.odcs.yaml", contractWithCity("cards"))
                .with("contracts/branches/branches.odcs.yaml", contractWithCity("branches"))
                .with("contracts/branches/desks.odcs.yaml", contractWithCity("desks"))
                .with(
                        "contracts/shop/rates.odcs.yaml",
                        CONTRACT.formatted("rates", "text}, {name: eur, physicalType: 'numeric(9,4)'"))
                .with("contracts/shop/orders.odcs.yaml", CONTRACT.formatted("orders", """
                        bigint}, {name: buyer, physicalType: text}, {name: currency, physicalType: text}, {name: note, physicalType: text}, \
                        {name: amount, physicalType: 'numeric(18,2)', required: true}, {name: placed_at, physicalType: timestamptz"""))
                .view("spend", """
                        table: orders
                        lookups: {rate: {table: rates, key: currency, at: placed_at}}
                        entity: buyer
                        request: {amount: "numeric(18,2)"}
                        features:
                          total: sum(amount)
                          in_eur: sum(amount * rate.eur)
                          orders: count(*)
                          daily: {value: sum(amount), time: placed_at, tumbling: 1d}
                        derived:
                          is_first: orders = 0 and request.amount > 0
                        """)
                .with("contracts/cards/kiosks.odcs.yaml", contractWithCity("kiosks"))
                .view(
                        "party_days",
                        "table: payments\nentity: account_id\nfeatures: {payments: {value: count(*), time: booked_at, tumbling: 1d}}")
                .view("standing", """
                        table: orders
                        lookups: {rate: {table: rates, key: currency}}
                        entity: buyer
                        features:
                          in_eur: sum(amount * rate.eur)
                          orders: {over: changes, value: count(*), sliding: 1m}
                          busiest: {over: timeline, value: max(orders)}
                          latest: "last(amount, 2)"
                        """)
                .view("edited", "table: orders\nentity: buyer\nfeatures: {size: min(amount)}")
                .view("party", """
                        table: payments
                        entity: [counterparty, account_id]
                        features:
                          last_memo: last(memo)
                        """)
                .view("risk", """
                        table: payments
                        entity: account_id
                        request: {amount: "numeric(18,2)"}
                        features:
                          by_status: {value: sum(amount), by: status}
                          balance: {value: sum(amount), where: status = 'settled'}
                        derived:
                          left_over: balance - request.amount
                        """)
                .view("broken", "table: payments\nentity: id\nfeatures: {inverse: 1 / (id - 4)}")
                .view("branch", "table: branches\nentity: id\nfeatures: {city: city, fails: 1 / (id - 1)}");
    }

    static String contractWithCity(String table) {
        return CONTRACT.formatted(table, "bigint}, {name: city, physicalType: text, required: true");
    }

    /** Of answers about account 10 that a late payment then proved wrong. */
    record Receipts(String read, String trainingSet) {}

    /**
     * Stores the changes.
     *
     * @param markup goes wherever users' text can
     */
    Receipts fill(String markup) throws IOException {
        service.awaitReady();
        pay("c", HOUR, 1, 10, "2400.00", "settled", "Employer Ltd", "Salary for February");
        pay("c", 9 * HOUR, 2, 10, "-890.00", "settled", "Housing Ltd", "Rent for March");
        pay("c", 20 * HOUR, 3, 10, "-64.35", "settled", "Grocer", "Card payment");
        pay("c", 27 * HOUR, 4, 10, "3100.00", "pending", "Car dealer", "Sale of a car");
        pay("u", 41 * HOUR, 4, 10, "3100.00", "settled", "Car dealer", "Sale of a car");
        pay("c", 52 * HOUR, 5, 10, "-310.80", "settled", "Airline", "Flight to Lisbon");
        pay("u", 70 * HOUR, 4, 10, "3100.00", "returned", "Car dealer", "Sale of a car");
        pay("c", 81 * HOUR, 6, 10, "-42.10", "settled", "Grocer", "Card payment");
        pay("c", 2 * HOUR, RICH_ACCOUNT, RICH_ACCOUNT, FORTUNE, "settled", markup, "😀 invoice " + markup);
        for (int i = 1; i <= 130; i++) {
            pay("c", i * 60, 1000 + i, BUSY_ACCOUNT, "1.00", "settled", "Kiosk", "Coffee");
        }
        lines.add(Event.customer("c", 1, 1, markup));
        lines.add(Event.customer("c", 2, 2, "none"));
        lines.add("not JSON " + markup);
        lines.add(Event.of("cards", "c", 5, 1, Fields.of("id", 1)).toString().replace("bank", "cards"));
        Random random = new Random(1);
        for (int id = 1; id <= 4; id++) {
            Instant commit = Instant.now().minusMillis(40 + random.nextInt(60));
            lines.add(Event.of(
                            "accounts",
                            "c",
                            id,
                            id,
                            Fields.of("id", id)
                                    .and("customer_id", 1)
                                    .and("currency", "EUR")
                                    .and("status", "open"))
                    .committed(commit)
                    .ingested(commit.plusMillis(5 + random.nextInt(20))));
            Stores.execute(source, "INSERT INTO accounts VALUES (" + id + ", 1, 'EUR', 'open')");
            push();
        }
        Stores.execute(
                source,
                "INSERT INTO payments VALUES (99, 13, 'Lost', 7.00, 'settled', '" + markup.replace("'", "''")
                        + "', NULL)");
        vouch(at(90 * HOUR));
        get("/v1/features/account_activity/10/daily_volume/windows");
        String receipt = get("/v1/features/account/10?as_of=" + at(76 * HOUR))
                .get("receipt")
                .text();
        String ofSet;
        try (InputStream set = operator.open(
                "/v1/training-sets?features=account&format=ndjson",
                "text/csv",
                HttpRequest.BodyPublishers.ofString("account_id,as_of\n10," + at(65 * HOUR)))) {
            String head = new String(set.readAllBytes(), StandardCharsets.UTF_8).split("\n")[0];
            ofSet = new JsonValue(Json.parse(head)).get("receipt").text();
        }
        pay("c", 60 * HOUR, 7, 10, "-500.00", "settled", "Cash machine", "Withdrawal");
        push();
        return new Receipts(receipt, ofSet);
    }

    /** Commits a payment at the source, and queues its change, whose commit time has microseconds. */
    private void pay(
            String op,
            long seconds,
            long id,
            long account,
            String amount,
            String status,
            String counterparty,
            String memo) {
        Instant booked = bookings.computeIfAbsent(id, first -> at(seconds));
        Instant commit = at(seconds).plusNanos(123_456_000);
        lines.add(Event.payment(op, seconds, id, account, amount, status)
                .with("counterparty", counterparty)
                .with("memo", memo)
                .with("booked_at", booked)
                .inTransaction(transaction++)
                .committed(commit));
        statements.add(
                "DELETE FROM payments WHERE id = %1$d; INSERT INTO payments VALUES (%1$d, %2$d, $$%3$s$$, %4$s, '%5$s', $$%6$s$$, '%7$s')"
                        .formatted(id, account, counterparty, amount, status, memo, booked));
    }

    private void push() {
        Stores.execute(source, String.join(";", statements));
        operator.push(lines.stream()
                .map(String::valueOf)
                .collect(Collectors.joining("\n"))
                .getBytes(StandardCharsets.UTF_8));
        lines.clear();
        statements.clear();
    }

    /** Stores changes of another source than the bank. */
    void pushTo(String name, Event... events) {
        operator.push(Stream.of(events)
                .map(event -> event.toString().replace("bank", name))
                .collect(Collectors.joining("\n"))
                .getBytes(StandardCharsets.UTF_8));
    }

    JsonValue post(String path, Fields body) {
        return operator.post(path, body);
    }

    void restart() {
        service.close();
        service = launch.get().awaitReady();
    }

    void signal(String signal) {
        service.signal(signal);
    }

    boolean hasVectors() {
        return withVectors != null;
    }

    void vouch(Instant through) {
        operator.post("/v1/sources/bank/watermark", Fields.of("through", through.toString()));
    }

    JsonValue get(String path) {
        return operator.get(path);
    }

    String url() {
        return service.url();
    }

    @Override
    public void close() {
        service.close();
        issuer.close();
        model.close();
        Stream.ofNullable(withVectors).forEach(LocalPostgres::close);
    }
}
