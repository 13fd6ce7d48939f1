package dev.stichtag.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.LocalKafka;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.ingest.kafka.PushedPartitions;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Workload;
import dev.stichtag.source.debezium.RecordLines;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import io.micrometer.core.instrument.MeterRegistry;
import io.restassured.response.ValidatableResponse;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

/** Records as Knative's {@code KafkaSource} pushes them. */
public abstract class KafkaSourceScenario extends HttpScenario {
    private static final String TOPIC = "bank.public.payments";

    private static Event payment(long id) {
        return Event.payment("c", 10 * id, id, 1, id + ".00", "settled");
    }

    private static byte[] bytes(Object json) {
        return Json.write(json).getBytes(StandardCharsets.UTF_8);
    }

    private static Fields attributes(long offset, long id) {
        return Fields.of("specversion", "1.0")
                .and("type", "dev.knative.kafka.event")
                .and("source", "/apis/v1/namespaces/stichtag/kafkasources/stichtag#" + TOPIC)
                .and("id", "partition:0/offset:" + offset)
                .and("subject", "partition:0#" + offset)
                .and("time", "2026-03-02T09:10Z")
                .and("key", Base64.getEncoder().encodeToString(bytes(Fields.of("id", id))))
                .and("kafkaheaderdebeziumcontextconnectorname", "postgresql");
    }

    private static ValidatableResponse binary(Fields attributes, byte[] data) {
        Map<String, Object> headers = new HashMap<>();
        attributes.forEach((name, value) -> headers.put("Ce-" + name, value));
        return request()
                .headers(headers)
                .body(data)
                .noContentType()
                .post("/v1/changes")
                .then();
    }

    private static ValidatableResponse binary(long offset, Event event) {
        return binary(attributes(offset, event.id()), bytes(event.envelope()));
    }

    private static ValidatableResponse structured(Object event) {
        return request()
                .contentType("application/cloudevents+json; charset=UTF-8")
                .body(bytes(event))
                .post("/v1/changes")
                .then();
    }

    private static String balance() {
        return get("/v1/features/account/1").extract().path("values.balance");
    }

    private static String source(String member) {
        return new JsonValue(Json.parse(get("/v1/status").extract().asString()))
                .get("sources")
                .items()
                .get(0)
                .get(member)
                .text();
    }

    @Test
    void eachFormOfAnEventGivesTheRecordOfItsLine() {
        serve(bank());
        Event payment =
                Event.payment("c", 1, 1, 1, "1234567890123456.79", "settled").with("memo", "Жук\nзаяц");
        byte[] data = bytes(payment.envelope());

        binary(0, payment).body("applied", equalTo(1));

        push(payment).body("duplicate", equalTo(1));
        structured(attributes(0, 1).and("data", payment.envelope())).body("duplicate", equalTo(1));
        structured(attributes(0, 1).and("data_base64", Base64.getEncoder().encodeToString(data)))
                .body("duplicate", equalTo(1));
        binary(attributes(0, 1).and("key", "{\"id\":1}"), data).body("duplicate", equalTo(1));
        binary(attributes(1, 1), new byte[0]).body("control", equalTo(1));
        structured(attributes(1, 1)).body("control", equalTo(1));
        assertThat(balance()).isEqualTo("1234567890123456.79");
    }

    @Test
    void deleteThatOnlyHeadersTellOfIsApplied() {
        serve(bank());
        push(payment(1), payment(2), payment(3));

        binary(
                        attributes(2, 2)
                                .and("kafkaheaderop", "d")
                                .and("kafkaheaderlsn", "99")
                                .and("kafkaheadersourcetsms", Event.at(99).toEpochMilli()),
                        new byte[0])
                .body("applied", equalTo(1));
        binary(
                        attributes(3, 3).and("key", "{\"id\":\"?\"}"),
                        bytes(Event.delete("payments", 100, 3).envelope()))
                .body("applied", equalTo(1));

        assertThat(balance()).isEqualTo("1.00");
    }

    @Test
    void badRecordIsKeptAndBadEventIsRefused() throws Exception {
        String store = serve(bank());

        binary(attributes(7, 1), bytes("no envelope")).statusCode(200).body("quarantined", equalTo(1));

        assertThat(get("/v1/quarantine").extract().asString()).contains(TOPIC, "\"offset\":7");
        for (String name : List.of("source", "id", "time")) {
            binary(attributes(0, 1).and(name, "other"), bytes(payment(1).envelope()))
                    .statusCode(400)
                    .body("code", equalTo("invalid_event"), "expected", containsString("event's " + name));
        }
        structured(attributes(0, 1).and("type", "other")).statusCode(400);
        structured(attributes(0, 1).and("data_base64", "%")).statusCode(400);
        structured(List.of(attributes(0, 1))).statusCode(400);
        HttpRequest large = HttpRequest.newBuilder(URI.create(serviceUrl() + "/v1/changes"))
                .version(HttpClient.Version.HTTP_1_1)
                .header("ce-type", "dev.knative.kafka.event")
                .POST(HttpRequest.BodyPublishers.ofByteArray(new byte[RecordLines.MAX_LINE_BYTES + 1]))
                .build();
        assertThat(HttpClient.newHttpClient()
                        .send(large, HttpResponse.BodyHandlers.ofString())
                        .body())
                .contains("an event of up to 32 MB");
        assertThat(Stores.query(store, "SELECT count(*) FROM stichtag.quarantine"))
                .containsExactly("1");
    }

    @Test
    void deliveryIsOneOfTwoWordsAndPushingNeedsKafka() {
        assertThat(PushedPartitions.isChosen(" Pushed", true)).isTrue();
        assertThat(PushedPartitions.isChosen("consumed", false)).isFalse();
        assertThatThrownBy(() -> PushedPartitions.isChosen("pushed", false))
                .hasMessageContaining("KAFKA_BOOTSTRAP_SERVERS");
        assertThatThrownBy(() -> PushedPartitions.isChosen("knative", true)).hasMessageContaining("knative");
    }

    @Test
    void watermarkWaitsForWhatTheSenderDropsUntilItIsFetched() throws Exception {
        try (LocalKafka kafka = LocalKafka.start(folder().resolve("kafka"));
                Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.bootstrapServers()));
                KafkaProducer<String, String> producer = new KafkaProducer<>(
                        Map.of("bootstrap.servers", kafka.bootstrapServers()),
                        new StringSerializer(),
                        new StringSerializer())) {
            admin.createTopics(List.of(new NewTopic(TOPIC, 1, (short) 1))).all().get();
            ProjectFolder project = bank();
            String store = Stores.migrated();
            servePushed(project, kafka, store);
            await().until(() -> offsets(store).equals(List.of("0")));
            double fetched = fetched();
            // While another holds the lease, nothing is fetched.
            Stores.execute(
                    store,
                    "UPDATE stichtag.lease SET holder = gen_random_uuid(), until_us = until_us + 3600000000 WHERE name = 'relay'");
            produce(producer, 1, 2);

            binary(0, payment(1));
            binary(1, payment(2));

            await().until(() -> Event.at(19).toString().equals(source("watermark")));
            assertThat(fetched()).isEqualTo(fetched);

            produce(producer, 3, 4);
            binary(3, payment(4)).body("applied", equalTo(1));

            await().until(() -> source("holding").contains("stored up to offset 2 of 4"));
            assertThat(source("watermark")).isEqualTo(Event.at(19).toString());

            Stores.execute(store, "DELETE FROM stichtag.lease WHERE name = 'relay'");

            await().until(() -> Event.at(39).toString().equals(source("watermark")));
            assertThat(balance()).isEqualTo("10.00");
            assertThat(fetched()).isEqualTo(fetched + 2);

            bean(Lifecycle.class).stop();
            produce(producer, 5, 6);
            admin.deleteRecords(Map.of(new TopicPartition(TOPIC, 0), RecordsToDelete.beforeOffset(6)))
                    .all()
                    .get();
            servePushed(project, kafka, store);

            await().untilAsserted(() -> get("/v1/status").body("kafka_gaps", hasSize(1)));
            assertThat(offsets(store)).containsExactly("6");
        }
    }

    private static double fetched() {
        return bean(MeterRegistry.class).counter("stichtag.relay.fetched").count();
    }

    private static void produce(KafkaProducer<String, String> producer, long... ids) throws Exception {
        for (long id : ids) {
            Event event = payment(id);
            producer.send(new ProducerRecord<>(TOPIC, Json.write(event.key()), Json.write(event.envelope())))
                    .get();
        }
    }

    private static List<String> offsets(String store) {
        return Stores.query(store, "SELECT next_offset FROM stichtag.kafka_offset");
    }

    private void servePushed(ProjectFolder project, LocalKafka kafka, String store) {
        Map<String, String> settings =
                Map.of("kafka.bootstrap.servers", kafka.bootstrapServers(), "stichtag.kafka.delivery", "pushed");
        settings.forEach(System::setProperty);
        try {
            bean(Lifecycle.class)
                    .start(project.load(), DatabaseUrl.parse(store, "the test's store"), true, Workload.ALL);
        } finally {
            settings.keySet().forEach(System::clearProperty);
        }
    }
}
