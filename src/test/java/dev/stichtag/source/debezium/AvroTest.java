package dev.stichtag.source.debezium;

import static dev.stichtag.ingest.Outcome.APPLIED;
import static dev.stichtag.ingest.Outcome.QUARANTINED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.harness.Polls;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.history.watermark.Partition;
import dev.stichtag.ingest.kafka.ChangePipeline;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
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
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Framings and faults. Every column type goes through a real converter in {@link RealStreamsIT}. One pod serves all tests,
 * each through a source and a registry of its own.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AvroTest {

    private static final String NUMBER = "4111111111111111";
    /** Only in the records of the protected table, since the others share its store. */
    private static final String SECRET_NUMBER = "5500005555555559";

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

    private static final String PROTECTED = "protecting";

    /** Each source's name, and its registry's settings. */
    private static final String SOURCES = """
            confluent       URL/
            v2              URL/apis/registry/v2
            v3              URL/apis/registry/v3
            v2_short_ids    {url: 'URL/apis/registry/v2', id_bytes: 4}
            v2_content_ids  {url: 'URL/apis/registry/v2', id: content}
            v3_global_ids   {url: 'URL/apis/registry/v3', id: global, id_bytes: 8}
            headers         URL/apis/registry/v2
            guids           URL
            password        {url: 'URL', user: ann, password: 'a:b'}
            token           {url: 'URL', token: t0ken}
            down            URL
            locked          URL
            misplaced       URL/wrong
            outage          URL
            early           URL
            damaged         URL
            protecting      URL
            unregistered    null
            """;

    private final Map<String, MockRegistry> registries = new HashMap<>();
    private TestPod pod;
    private String source;
    private MockRegistry registry;
    private MockRegistry.Artifact schema;

    @BeforeAll
    void serve(@TempDir Path folder) {
        Map<String, String> settings = new HashMap<>();
        SOURCES.lines().map(line -> line.split(" +", 2)).forEach(parts -> {
            MockRegistry own = new MockRegistry();
            registries.put(parts[0], own);
            settings.put(parts[0], parts[1].replace("URL", own.url()));
        });
        pod = TestPod.start(project(folder, settings, PROTECTED + ": {drop: card-number}"));
    }

    @AfterAll
    void stop() {
        registries.values().forEach(MockRegistry::close);
        pod.close();
    }

    /** A source for each registry, with a table of the same name. */
    private static ProjectFolder project(Path folder, Map<String, String> registrySettings, String tables) {
        ProjectFolder project = new ProjectFolder(folder);
        StringBuilder text = new StringBuilder("tables: {" + tables + "}\nsources:\n");
        registrySettings.forEach((name, settings) -> {
            text.append("  %1$s:\n    kind: postgres\n    topic_prefix: %1$s\n    registry: %2$s\n"
                    .formatted(name, settings));
            project.with(
                    "contracts/" + name + "/cards.odcs.yaml",
                    ContractTexts.of(
                            name,
                            "public.cards",
                            "1.0.0",
                            List.of("id bigint", "card-number text", "credit numeric(9,2)")));
        });
        return project.with("stichtag.yaml", text.toString());
    }

    private void use(String name) {
        source = name;
        registry = registries.get(name);
        schema = register();
    }

    private MockRegistry.Artifact register() {
        return registry.register(
                "envelope",
                ENVELOPE,
                List.of(registry.register("bank.Value", ROW, List.of()).reference()));
    }

    private String topic() {
        return source + ".public.cards";
    }

    private byte[] body(long id) throws IOException {
        Schema.Parser parser = new Schema.Parser();
        GenericRecord row = new GenericData.Record(parser.parse(ROW));
        row.put("id", id);
        row.put("card_number", source.equals(PROTECTED) ? SECRET_NUMBER : NUMBER);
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

    private String line(byte[] value) {
        return Json.write(Fields.of("topic", topic())
                .and("payload_base64", Base64.getEncoder().encodeToString(value)));
    }

    private List<String> quarantine(String columns) {
        return Stores.query(
                pod.storeUrl(),
                "SELECT " + columns + " FROM stichtag.quarantine WHERE kafka_topic = '" + topic() + "' ORDER BY id");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            confluent      | false | 4
            v2             | true  | 8
            v3             | false | 4
            v2_short_ids   | true  | 4
            v2_content_ids | false | 8
            v3_global_ids  | true  | 8
            """)
    void recordIsReadWithItsSchemaAndThoseItRefersTo(String name, boolean global, int idBytes) throws IOException {
        use(name);

        assertThat(pod.push(line(framed(global ? schema.globalId() : schema.contentId(), idBytes, body(1)))))
                .containsExactly(APPLIED);
        assertThat(pod.rows(source, null).get("1").text())
                .isEqualTo("{\"id\":1,\"card-number\":\"" + NUMBER + "\",\"credit\":\"-12.50\"}");
    }

    @Test
    void idInAHeaderSaysItsOwnSeries() throws IOException {
        use("headers");
        String name = "apicurio.value.contentId";
        byte[] id = ByteBuffer.allocate(Long.BYTES).putLong(schema.contentId()).array();
        InputRecord record = new InputRecord(
                new KafkaCoordinates(topic(), 0, 0L),
                null,
                Map.of(name, InputRecord.headerText(name, id)),
                null,
                body(1));

        assertThat(pod.services().writer().push(List.of(record))).containsExactly(APPLIED);
    }

    @Test
    void confluentsHeaderNamesTheSchemaByItsGuid() throws IOException {
        use("guids");
        String name = "__value_schema_id";
        byte[] id = ByteBuffer.allocate(17)
                .put((byte) 1)
                .putLong(schema.guid().getMostSignificantBits())
                .putLong(schema.guid().getLeastSignificantBits())
                .array();
        InputRecord record = new InputRecord(
                new KafkaCoordinates(topic(), 0, 0L),
                null,
                Map.of(name, InputRecord.headerText(name, id)),
                null,
                body(1));

        assertThat(pod.services().writer().push(List.of(record))).containsExactly(APPLIED);
    }

    @ParameterizedTest
    @CsvSource({"password, Basic YW5uOmE6Yg==", "token, Bearer t0ken"})
    void credentialsAreSentAndASchemaIsAskedForOnce(String name, String header) throws IOException {
        use(name);
        registry.require(header);

        assertThat(pod.push(line(confluent(1)), line(confluent(2)), line(confluent(3))))
                .containsOnly(APPLIED);
        assertThat(registry.requests()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"down, 503, Check that it runs", "locked, 401, Check its user", "misplaced, 0, Check its url"})
    void registryThatCannotSayRefusesThePushAndQuarantinesNothing(String name, int status, String advice)
            throws IOException {
        use(name);
        registry.failWith(status);
        String line = line(confluent(1));

        assertThatThrownBy(() -> pod.push(line)).isInstanceOfSatisfying(UserError.class, refusal -> {
            assertThat(refusal.kind()).isEqualTo(UserError.Kind.UNAVAILABLE);
            assertThat(refusal.next()).contains(advice);
        });
        assertThat(quarantine("id")).isEmpty();
    }

    @Test
    void streamPausesDuringAnOutageAndGoesOnAfterIt() throws IOException {
        use("outage");
        registry.failWith(503);
        pod.services().offsets().claim(List.of(new Partition(topic(), 0)));
        try (ChangePipeline pipeline =
                new ChangePipeline(pod.services().writer(), pod.services().offsets(), fenced -> {})) {
            CompletableFuture<Void> stored = Polls.pass(
                            pipeline,
                            List.of(new InputRecord(
                                    new KafkaCoordinates(topic(), 0, 0L), null, Map.of(), null, confluent(1))))
                    .subscribeAsCompletionStage();
            await().until(() -> registry.requests() > 1);
            assertThat(stored).isNotDone();

            registry.failWith(0);

            await().until(stored::isDone);
            assertThat(pod.rows(source, null)).containsOnlyKeys("1");
        }
    }

    @Test
    void unknownIdIsQuarantinedWithItsBytesAndReleasedOnceRegistered() throws IOException {
        use("early");
        byte[] early = framed(schema.contentId() + 2, 4, body(1));

        assertThat(pod.push(line(early))).containsExactly(QUARANTINED);
        assertThat(quarantine("detail, encode(record_value, 'hex')"))
                .singleElement()
                .asString()
                .contains("which the registry of early does not have")
                .endsWith("|" + HexFormat.of().formatHex(early));

        register();

        await().until(() -> pod.services()
                        .quarantineReplay()
                        .release(new QuarantineReader.Selection(null, null, null), "registered", null)
                        .decided()
                == 1);
        assertThat(pod.rows(source, null)).containsOnlyKeys("1");
    }

    @Test
    void everyCutOrLengthenedRecordIsQuarantined() throws IOException {
        use("damaged");
        byte[] whole = confluent(1);
        byte[] hugeText = framed(schema.contentId(), 4, HexFormat.of().parseHex("020200feffffff0f"));
        Stream<byte[]> resized = IntStream.rangeClosed(1, whole.length + 1)
                .filter(length -> length != whole.length)
                .mapToObj(length -> Arrays.copyOf(whole, length));

        assertThat(pod.push(Stream.concat(resized, Stream.of(hugeText))
                        .map(this::line)
                        .toArray()))
                .containsOnly(QUARANTINED);
        assertThat(quarantine("cause")).containsOnly("unreadable");
    }

    @Test
    void damagedRecordOfAProtectedTableIsKeptWithoutItsBytes() throws IOException {
        use(PROTECTED);

        assertThat(pod.push(line(framed(99, 4, body(1))), line(framed(99, 4, body(2))), line(confluent(3))))
                .containsExactly(QUARANTINED, QUARANTINED, APPLIED);
        assertThat(quarantine("id")).hasSize(2);
        assertThat(Traces.found(Traces.ofTables(pod.storeUrl()), List.of(SECRET_NUMBER)))
                .isEmpty();
    }

    @Test
    void avroWithoutARegistrySaysWhatToSet() throws IOException {
        use("unregistered");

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
    void mistakeIsReportedWithoutASecret(String settings, String message, @TempDir Path folder) {
        assertThatThrownBy(
                        project(folder, Map.of("bank", settings.replace("URL", "https://registry.example")), "")::load)
                .hasMessageContaining(message)
                .hasMessageNotContaining("secret");
    }
}
