package dev.stichtag.harness;

import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.lineage.Lineage;
import dev.stichtag.history.erasure.Erasures;
import dev.stichtag.history.erasure.RetentionJob;
import dev.stichtag.history.watermark.Topics;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.project.Project;
import dev.stichtag.server.Services;
import dev.stichtag.server.Workload;
import dev.stichtag.source.debezium.RecordLines;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A pod inside the test's JVM, without HTTP or Kafka. Its store must be migrated: see {@link Stores}. */
public record TestPod(Services services, String storeUrl, MeterRegistry meters) implements AutoCloseable {
    /** Warming up a session costs the server more than most tests ask of it. */
    private static final int READ_CONNECTIONS = 2;

    public static TestPod start(ProjectFolder project) {
        return start(project.load(), Stores.migrated());
    }

    public static TestPod start(Project project, String storeUrl) {
        return start(project, storeUrl, null);
    }

    public static TestPod start(Project project, String storeUrl, @Nullable Topics log) {
        return start(project, storeUrl, log, 64 << 20);
    }

    public static TestPod start(Project project, String storeUrl, @Nullable Topics log, long cacheBytes) {
        MeterRegistry meters = new SimpleMeterRegistry();
        return new TestPod(
                Services.start(
                        Stores.VERTX,
                        Store.connect(Stores.VERTX, DatabaseUrl.parse(storeUrl, "the test's store"), READ_CONNECTIONS),
                        project,
                        new Services.Settings(log, cacheBytes, Workload.ALL),
                        meters),
                storeUrl,
                meters);
    }

    /** @param lines each an {@link Event} or a line */
    public List<Outcome> push(Object... lines) {
        return services.writer()
                .push(Stream.of(lines)
                        .map(line -> RecordLines.record(line.toString().getBytes(StandardCharsets.UTF_8)))
                        .toList());
    }

    /** @param asOf an instant or its text, "watermark", a receipt, or null for the latest */
    public static ReadTime when(@Nullable Object asOf) {
        String text = asOf == null ? null : asOf.toString();
        return asOf instanceof ReadTime given
                ? given
                : text != null && text.startsWith("r1.")
                        ? ReadTime.parse(null, null, text)
                        : ReadTime.parse(text, null, null);
    }

    /** As it reads after the wire. */
    public static JsonValue wire(Object json) {
        return new JsonValue(Json.parse(Json.write(json)));
    }

    public JsonValue features(String view, Object entity, @Nullable Object asOf, String... features) {
        Serving.Answers result = services.reads()
                .features()
                .answer(when(asOf), List.of(request(view, entity, features)))
                .await()
                .indefinitely();
        return wire(result.one(DecimalForm.STRING));
    }

    public JsonValue lineage(String view, Object entity, String feature, @Nullable Object asOf, int limit) {
        return wire(services.reads()
                .lineage()
                .of(request(view, entity, feature), when(asOf), new Lineage.Page(limit, 0, null)));
    }

    private static Serving.Request request(String view, Object entity, String... features) {
        return new Serving.Request(view, served -> Keys.split(entity.toString()), List.of(features));
    }

    /** As text, with "null" for none. */
    public String value(String view, Object entity, String feature, @Nullable Object asOf) {
        return features(view, entity, asOf, feature).get("values").get(feature).text();
    }

    public static List<String> caveats(JsonValue answer) {
        return answer.get("caveats").items().stream()
                .map(caveat -> caveat.get("code").text())
                .distinct()
                .toList();
    }

    /** The values of every row, by key. */
    public Map<String, JsonValue> rows(String table, @Nullable Object asOf) {
        Map<String, JsonValue> rows = new TreeMap<>();
        String after = null;
        do {
            JsonValue page = wire(services.reads().rows().page(table, when(asOf), after, 1000));
            page.get("rows").items().forEach(row -> rows.put(row.get("key").text(), row.get("values")));
            after = (String) page.get("next").value();
        } while (after != null);
        return rows;
    }

    public List<JsonValue> history(String table, Object key) {
        return wire(services.reads().rows().history(table, Keys.split(key.toString()), ReadTime.LATEST, 0, 1000))
                .get("versions")
                .items();
    }

    /** Says that everything of the first source up to the instant is pushed. */
    public Watermarks.State vouch(Instant through) {
        return services.watermarks()
                .vouch(services.project().sources().values().iterator().next(), Micros.of(through), null);
    }

    /** Asks for an erasure, and returns its id. */
    public long requestErasure(String subject, Object key) {
        Erasures erasures = services.erasure().erasures();
        return erasures.request(erasures.plan(subject, Keys.split(key.toString())), "a request", "tester");
    }

    public Erasures.Erasure awaitErasure(long id, String state) {
        return await().pollInterval(Duration.ofMillis(20))
                .until(
                        () -> services.erasure().erasures().show(id),
                        erasure -> erasure.state().equals(state));
    }

    public Erasures.Erasure erase(String subject, Object key) {
        return awaitErasure(requestErasure(subject, key), "done");
    }

    /** Does all that retention would at an instant. */
    public void retainAt(Instant now) {
        RetentionJob job = new RetentionJob(services.erasure().parts());
        await().until(services.erasure().parts().settled()::getAsBoolean);
        for (Instant step : List.of(now, now.plusSeconds(10))) {
            await().pollInterval(Duration.ofMillis(1)).until(() -> !job.step(step));
        }
    }

    public JsonValue status() {
        return wire(services.status().read());
    }

    @Override
    public void close() {
        services.close();
    }
}
