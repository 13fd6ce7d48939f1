package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Freshly started pods read a topic to its end. The time runs from the first commit with a change to the last. */
record Drain(Rig rig, ProjectFolder project, Payments payments, String database) {

    /** Records the figures under the name, once every change is stored once and a sample of the view is right. */
    void measure(String name, int pods) throws Exception {
        rig.checkpoint();
        boolean empty = Rig.number(database, "SELECT count(to_regclass('stichtag.batch'))") == 0;
        double stored = empty ? 0 : Rig.number(database, "SELECT sum(next_offset) FROM stichtag.kafka_offset");
        long lastBatch = empty ? 0 : (long) Rig.number(database, "SELECT max(id) FROM stichtag.batch");
        double count = payments.changes() - stored;
        double storeSeconds = rig.storeSeconds();
        List<Rig.Service> services = new ArrayList<>();
        try {
            while (services.size() < pods) {
                services.add(rig.launch(project, database));
            }
            services.forEach(Rig.Service::awaitReady);
            awaitEnd(services.get(0));
            boolean indexed = awaitIndexes(services.get(0));
            double endMicros = Rig.number(database, "SELECT stichtag.micros(now())");
            double storeMicros = (rig.storeSeconds() - storeSeconds) * 1e6 / count;
            double serviceMicros = services.stream()
                            .mapToDouble(each -> each.process().processorSeconds())
                            .sum()
                    * 1e6
                    / count;
            double megabytes = services.get(0).process().peakResidentMegabytes();
            assertThat(Rig.number(
                            database,
                            "SELECT count(*) FROM stichtag.history_"
                                    + (long) Rig.number(
                                            database, "SELECT id FROM stichtag.source_table WHERE name = 'payments'")))
                    .isEqualTo(payments.changes());
            services.get(0).assertView(payments.view(account -> account % 101 == 0 && account < Payments.ACCOUNTS));
            String[] commits =
                    Stores.query(database, """
                    SELECT min(stored_us), max(stored_us) FROM stichtag.batch
                    WHERE id IN (SELECT DISTINCT batch_id FROM stichtag.history WHERE batch_id > %s)""".formatted(lastBatch)).get(0).split("\\|");
            long firstMicros = Long.parseLong(commits[0]);
            rig.figures.add(name + ", changes/s", count * 1e6 / (Long.parseLong(commits[1]) - firstMicros));
            if (indexed) {
                assertNewestIsFound(services.get(0));
                rig.figures.add(name + ", until searchable, changes/s", count * 1e6 / (endMicros - firstMicros));
            }
            rig.figures.add(name + ", service µs per change", serviceMicros);
            rig.figures.add(name + ", store µs per change", storeMicros);
            rig.figures.add(name + ", resident MB", megabytes);
            rig.figures.add(
                    name + ", stored bytes per change",
                    Rig.number(database, "SELECT pg_database_size(current_database())") / payments.changes());
        } finally {
            services.forEach(Rig.Service::close);
        }
    }

    /** Returns whether there are any. */
    private static boolean awaitIndexes(Rig.Service service) {
        Supplier<List<JsonValue>> indexes =
                () -> service.client().get("/v1/status").get("indexes").items();
        if (indexes.get().isEmpty()) {
            return false;
        }
        service.process()
                .awaitThat(
                        Duration.ofSeconds(1),
                        () -> indexes.get().stream()
                                .allMatch(
                                        index -> index.get("lag_seconds").text().matches("0(\\.0*)?")));
        return true;
    }

    private void assertNewestIsFound(Rig.Service service) {
        String id = Integer.toString(payments.newestAlive());
        assertThat(service.client().get("/v1/search/memos?q=" + id).get("hits").items())
                .extracting(hit -> hit.get("key").text())
                .contains(id);
    }

    /** A pod that has read the topic to its end. */
    Rig.Service catchUp() throws Exception {
        Rig.Service service = rig.launch(project, database).awaitReady();
        awaitEnd(service);
        return service;
    }

    void awaitEnd(Rig.Service service) throws SQLException {
        try (Connection connection = Stores.connect(database);
                PreparedStatement offsets =
                        connection.prepareStatement("SELECT sum(next_offset) FROM stichtag.kafka_offset")) {
            service.process().awaitThat(Duration.ofMillis(500), () -> {
                try (ResultSet sum = offsets.executeQuery()) {
                    return sum.next() && sum.getLong(1) == payments.records();
                }
            });
        }
    }
}
