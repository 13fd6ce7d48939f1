package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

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
            double storeMicros = (rig.storeSeconds() - storeSeconds) * 1e6 / count;
            double serviceMicros = services.stream()
                            .mapToDouble(each -> each.process().processorSeconds())
                            .sum()
                    * 1e6
                    / count;
            double megabytes = services.get(0).process().peakResidentMegabytes();
            assertThat(Rig.number(database, "SELECT count(kafka_offset) FROM stichtag.history"))
                    .isEqualTo(payments.changes());
            services.get(0).assertView(payments.view(account -> account % 101 == 0 && account < Payments.ACCOUNTS));
            double seconds = Rig.number(database, """
                    SELECT (max(stored_us) - min(stored_us)) / 1e6 FROM stichtag.batch
                    WHERE id IN (SELECT DISTINCT batch_id FROM stichtag.history WHERE batch_id > %s)""".formatted(lastBatch));
            rig.figures.add(name + ", changes/s", count / seconds);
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
                    return sum.next() && sum.getLong(1) == payments.changes();
                }
            });
        }
    }
}
