package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.Bank;
import dev.stichtag.cli.demo.LocalConnector;
import dev.stichtag.harness.Stores;
import dev.stichtag.value.Fields;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.postgresql.PGConnection;

/** The bank's tables in the source, captured by real Debezium. */
final class LiveSource {
    private static final int ROWS_PER_COMMIT = 10_000;

    private final Rig rig;

    LiveSource(Rig rig) throws SQLException {
        this.rig = rig;
        try (Bank bank = new Bank(rig.stack.source())) {
            bank.createTables();
        }
    }

    /** The schemas that Debezium puts before a payment and a transaction marker. Ask while the table is small. */
    Payments.Schemas schemas() {
        try (LocalConnector connector = rig.stack.startConnector(Map.of(
                        "topic.prefix",
                        "sample",
                        "slot.name",
                        "sample",
                        "decimal.handling.mode",
                        "string",
                        "topic.creation.default.partitions",
                        "1"));
                KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
                        Map.of("bootstrap.servers", rig.stack.bootstrapServers(), "auto.offset.reset", "earliest"),
                        new StringDeserializer(),
                        new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition("sample.public.payments", 0)));
            var record = consumer.poll(Duration.ofMinutes(1)).iterator().next();
            Stores.execute(rig.stack.sourceUrl(), "UPDATE payments SET memo = memo");
            consumer.assign(List.of(new TopicPartition("sample.transaction", 0)));
            var marker = consumer.poll(Duration.ofMinutes(1)).iterator().next();
            return new Payments.Schemas(
                    schemaOf(record.key()),
                    schemaOf(record.value()),
                    schemaOf(marker.key()),
                    schemaOf(marker.value()),
                    10);
        }
    }

    private static String schemaOf(String record) {
        String payload = "\"payload\":";
        return record.substring(0, record.indexOf(payload) + payload.length());
    }

    /** Starts Debezium, fills the source with payments, and returns once the service has them. */
    LocalConnector load(Rig.Service service, String database) {
        LocalConnector connector = rig.stack.startConnector(Map.of(
                "topic.prefix", "live",
                "decimal.handling.mode", "string",
                "key.converter.schemas.enable", "false",
                "value.converter.schemas.enable", "false"));
        for (int first = 0; first < Rig.CHANGES; first += ROWS_PER_COMMIT) {
            Stores.execute(rig.stack.sourceUrl(), """
                    INSERT INTO payments (account_id, counterparty, amount, status, memo, booked_at)
                    SELECT n * 7919 %% %d, 'shop-' || n %% 499, n * 104729 %% 100000 / 100.0, 'settled', 'payment ' || n, now()
                    FROM generate_series(%d::bigint, %d) n""".formatted(Payments.ACCOUNTS, first, first + ROWS_PER_COMMIT - 1));
        }
        service.process()
                .awaitThat(
                        Duration.ofSeconds(3),
                        () -> Rig.number(database, "SELECT count(*) FROM stichtag.history") >= Rig.CHANGES);
        return connector;
    }

    void reconcile(Rig.Service service, String name, String baseline) throws Exception {
        Stores.execute(rig.stack.sourceUrl(), "VACUUM payments");
        for (int run = 0; run < Rig.RUNS; run++) {
            long started = System.nanoTime();
            Map<String, Double> phases = new LinkedHashMap<>();
            long[] last = {started};
            JsonValue report = service.client().reconcile(new Fields(), progress -> {
                phases.merge(progress.get("phase").text(), Figures.secondsSince(last[0]), Double::sum);
                last[0] = System.nanoTime();
            });
            double seconds = Figures.secondsSince(started);
            long rows;
            started = System.nanoTime();
            try (Connection source = rig.stack.source()) {
                rows = source.unwrap(PGConnection.class)
                        .getCopyAPI()
                        .copyOut("COPY payments TO STDOUT", OutputStream.nullOutputStream());
            }
            double baselineSeconds = Figures.secondsSince(started);
            assertThat(report.get("state").text()).as(report.toString()).isEqualTo("succeeded");
            assertThat(List.of(
                            report.get("row_differences").number(),
                            report.get("feature_differences").number()))
                    .containsOnly(0L);
            assertThat(report.toString()).contains("\"source_rows\":" + rows);
            rig.figures.add(name, seconds);
            phases.entrySet().stream()
                    .filter(phase -> phase.getValue() > 1)
                    .forEach(phase -> rig.figures.add(name + ", " + phase.getKey(), phase.getValue()));
            rig.figures.add(baseline, baselineSeconds);
        }
    }
}
