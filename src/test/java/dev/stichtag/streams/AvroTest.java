package dev.stichtag.streams;

import static dev.stichtag.ingest.Outcome.APPLIED;
import static dev.stichtag.ingest.Outcome.QUARANTINED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.change.Coordinates;
import dev.stichtag.change.Fields;
import dev.stichtag.change.InputRecord;
import dev.stichtag.change.Json;
import dev.stichtag.change.Refusal;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.QuarantineReader;
import dev.stichtag.ingest.Lanes;
import dev.stichtag.watermark.Partition;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Framings and faults. Every column type goes through a real converter in {@link RealStreamsIT}. */
class AvroTest {
    private static final String TOPIC = "bank.public.cards";
    private static final String NUMBER = "4111111111111111";
    private static final String ROW = """
            {"type": "record", "name": "bank.Value", "fields": [
              {"name": "id", "type": "long"},
              {"name": "card_number", "type": [{"type": "string", "connect.default": "none"}, "null"], "default": "none"},
              {"name": "credit", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 1}}]}""";
    private static final String ENVELOPE = """
            {"type": "record", "name": "bank.Envelope", "fields": [
              {"name": "after", "type": ["null", "bank.Value"]},
              {"name": "source", "type": {"type": "record", "name": "Source", "fields": [
                {"name": "ts_ms", "type": "long"}, {"name": "lsn", "type": ["null", "long"]}]}},
              {"name": "op", "type": "string"}]}""";

    private final MockRegistry registry = new MockRegistry();
    private final MockRegistry.Artifact schema = register();
    private ProjectFolder project;
    private TestPod pod;

    @BeforeEach
    void writeContract(@TempDir Path folder) {
        project = new ProjectFolder(folder)
                .with(
                        "contracts/bank/cards.odcs.yaml",
                        Contracts.of(
                                "cards",
                                "public.cards",
                                "1.0.0",
                                List.of("id bigint", "card-number text", "credit numeric(9,2)")));
    }

    @AfterEach
    void stop() {
        registry.close();
        if (pod != null) {
            pod.close();
        }
    }

    private MockRegistry.Artifact register() {
        return registry.register(
                "envelope",
                ENVELOPE,
                List.of(registry.register("bank.Value", ROW, List.of()).reference()));
    }

    private ProjectFolder withRegistry(String settings) {
        return project.with(
                "stichtag.yaml",
                "sources:\n  bank:\n    kind: postgres\n    topic_prefix: bank\n    registry: "
                        + settings.replace("URL", registry.url()));
    }

    private void serve(String settings) {
        pod = TestPod.start(withRegistry(settings));
    }

    private static byte[] body(long id) throws IOException {
        Schema.Parser parser = new Schema.Parser();
        GenericRecord row = new GenericData.Record(parser.parse(ROW));
        row.put("id", id);
        row.put("card_number", NUMBER);
        row.put("credit", ByteBuffer.wrap(BigInteger.valueOf(-125).toByteArray()));
        GenericRecord envelope = new GenericData.Record(parser.parse(ENVELOPE));
        GenericRecord source =
                new GenericData.Record(envelope.getSchema().getField("source").schema());
        source.put("ts_ms", 1000 * id);
        source.put("lsn", id);
        envelope.put("after", row);
        envelope.put("source", source);
        envelope.put("op", "c");
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        new GenericDatumWriter<>(envelope.getSchema())
                .write(envelope, EncoderFactory.get().directBinaryEncoder(out, null));
        return out.toByteArray();
    }

    private static byte[] framed(long schemaId, int idBytes, byte[] body) {
        return ByteBuffer.allocate(1 + idBytes + body.length)
                .put((byte) 0)
                .put(ByteBuffer.allocate(Long.BYTES).putLong(schemaId).array(), Long.BYTES - idBytes, idBytes)
                .put(body)
                .array();
    }

    private byte[] confluent(long id) throws IOException {
        return framed(schema.contentId(), 4, body(id));
    }

    private static String line(byte[] value) {
        return Json.write(Fields.of("topic", TOPIC)
                .and("payload_base64", Base64.getEncoder().encodeToString(value)));
    }

    private List<String> quarantine(String columns) {
        return Stores.query(pod.storeUrl(), "SELECT " + columns + " FROM stichtag.quarantine ORDER BY id");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            URL/                                                  | false | 4
            URL/apis/registry/v2                                  | true  | 8
            URL/apis/registry/v3                                  | false | 4
            {url: 'URL/apis/registry/v2', id_bytes: 4}            | true  | 4
            {url: 'URL/apis/registry/v2', id: content}            | false | 8
            {url: 'URL/apis/registry/v3', id: global, id_bytes: 8} | true  | 8
            """)
    void recordIsReadWithItsSchemaAndThoseItRefersTo(String settings, boolean global, int idBytes) throws IOException {
        serve(settings);

        assertThat(pod.push(line(framed(global ? schema.globalId() : schema.contentId(), idBytes, body(1)))))
                .containsExactly(APPLIED);
        assertThat(pod.rows("cards", null).get("1").text())
                .isEqualTo("{\"id\":1,\"card-number\":\"" + NUMBER + "\",\"credit\":\"-12.50\"}");
    }

    @Test
    void idInAHeaderSaysItsOwnSeries() throws IOException {
        serve("URL" + MockRegistry.V2);
        String name = "apicurio.value.contentId";
        byte[] id = ByteBuffer.allocate(Long.BYTES).putLong(schema.contentId()).array();
        InputRecord record = new InputRecord(
                new Coordinates(TOPIC, 0, 0L), null, Map.of(name, InputRecord.headerText(name, id)), null, body(1));

        assertThat(pod.pod().writer().push(List.of(record))).containsExactly(APPLIED);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {url: 'URL', user: ann, password: 'a:b'} | Basic YW5uOmE6Yg==
            {url: 'URL', token: t0ken}               | Bearer t0ken
            """)
    void credentialsAreSentAndASchemaIsAskedForOnce(String settings, String header) throws IOException {
        registry.require(header);
        serve(settings);

        assertThat(pod.push(line(confluent(1)), line(confluent(2)), line(confluent(3))))
                .containsOnly(APPLIED);
        assertThat(registry.requests()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"503, '', Check that it runs", "401, '', Check its user", "0, /wrong, Check its url"})
    void registryThatCannotSayRefusesThePushAndQuarantinesNothing(int status, String path, String advice)
            throws IOException {
        serve("URL" + path);
        registry.failWith(status);
        String line = line(confluent(1));

        assertThatThrownBy(() -> pod.push(line)).isInstanceOfSatisfying(Refusal.class, refusal -> {
            assertThat(refusal.kind()).isEqualTo(Refusal.Kind.UNAVAILABLE);
            assertThat(refusal.next()).contains(advice);
        });
        assertThat(quarantine("id")).isEmpty();
    }

    @Test
    void streamPausesDuringAnOutageAndGoesOnAfterIt() throws IOException {
        serve("URL");
        registry.failWith(503);
        pod.pod().offsets().claim(List.of(new Partition(TOPIC, 0)));
        try (Lanes lanes = new Lanes(pod.pod().writer(), pod.pod().offsets(), fenced -> {})) {
            CompletableFuture<Void> stored = lanes.submit(
                            List.of(new InputRecord(new Coordinates(TOPIC, 0, 0L), null, Map.of(), null, confluent(1))))
                    .subscribeAsCompletionStage();
            await().until(() -> registry.requests() > 1);
            assertThat(stored).isNotDone();

            registry.failWith(0);

            await().until(stored::isDone);
            assertThat(pod.rows("cards", null)).containsOnlyKeys("1");
        }
    }

    @Test
    void unknownIdIsQuarantinedWithItsBytesAndReleasedOnceRegistered() throws IOException {
        serve("URL");
        byte[] early = framed(schema.contentId() + 2, 4, body(1));

        assertThat(pod.push(line(early))).containsExactly(QUARANTINED);
        assertThat(quarantine("detail, encode(record_value, 'hex')"))
                .singleElement()
                .asString()
                .contains("which the registry of bank does not have")
                .endsWith("|" + HexFormat.of().formatHex(early));

        register();

        await().until(() -> pod.pod()
                        .releases()
                        .release(new QuarantineReader.Selection(null, null, null), "registered")
                        .decided()
                == 1);
        assertThat(pod.rows("cards", null)).containsOnlyKeys("1");
    }

    @Test
    void everyCutOrLengthenedRecordIsQuarantined() throws IOException {
        serve("URL");
        byte[] whole = confluent(1);
        byte[] hugeText = framed(schema.contentId(), 4, HexFormat.of().parseHex("020200feffffff0f"));
        Stream<byte[]> resized = IntStream.rangeClosed(1, whole.length + 1)
                .filter(length -> length != whole.length)
                .mapToObj(length -> Arrays.copyOf(whole, length));

        assertThat(pod.push(Stream.concat(resized, Stream.of(hugeText))
                        .map(AvroTest::line)
                        .toArray()))
                .containsOnly(QUARANTINED);
        assertThat(quarantine("cause")).containsOnly("unreadable");
    }

    @Test
    void damagedRecordOfAProtectedTableIsKeptWithoutItsBytes() throws IOException {
        pod = TestPod.start(withRegistry("URL\ntables: {cards: {drop: card-number}}"));

        assertThat(pod.push(line(framed(99, 4, body(1))), line(framed(99, 4, body(2))), line(confluent(3))))
                .containsExactly(QUARANTINED, QUARANTINED, APPLIED);
        assertThat(quarantine("id")).hasSize(2);
        assertThat(Traces.found(Traces.ofTables(pod.storeUrl()), List.of(NUMBER)))
                .isEmpty();
    }

    @Test
    void avroWithoutARegistrySaysWhatToSet() throws IOException {
        serve("");

        pod.push(line(confluent(1)));

        assertThat(quarantine("detail")).singleElement().asString().contains("looks like Avro", "registry:");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {user: ann, password: secret}            | 'url' is missing
            registry:8081                            | not one HTTP address
            https://ann:secret@registry.example      | holds credentials
            {url: 'URL', id: global}                 | Only Apicurio
            {url: 'URL', id_bytes: 2}                | Use 4 or 8
            {url: 'URL', user: ann}                  | do not go together
            """, quoteCharacter = '"')
    void mistakeIsReportedWithoutASecret(String settings, String message) {
        assertThatThrownBy(withRegistry(settings)::load)
                .hasMessageContaining(message)
                .hasMessageNotContaining("secret");
    }
}
