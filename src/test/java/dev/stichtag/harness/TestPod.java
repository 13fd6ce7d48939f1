package dev.stichtag.harness;

import dev.stichtag.change.Json;
import dev.stichtag.change.Keys;
import dev.stichtag.change.Micros;
import dev.stichtag.change.RecordLines;
import dev.stichtag.client.Answer;
import dev.stichtag.feature.Lineage;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.When;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.pod.Pod;
import dev.stichtag.project.Project;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.watermark.Log;
import dev.stichtag.watermark.Watermarks;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A pod inside the test's JVM, without HTTP or Kafka. It starts in well under a second. */
public record TestPod(Pod pod, String storeUrl, MeterRegistry meters) implements AutoCloseable {

    public static TestPod start(ProjectFolder project) {
        return start(project.load(), Stores.migrated());
    }

    public static TestPod start(Project project, String storeUrl) {
        return start(project, storeUrl, null);
    }

    public static TestPod start(Project project, String storeUrl, @Nullable Log log) {
        MeterRegistry meters = new SimpleMeterRegistry();
        return new TestPod(
                Pod.start(Stores.VERTX, DatabaseUrl.parse(storeUrl, "the test's store"), project, log, meters),
                storeUrl,
                meters);
    }

    /** @param lines each an {@link Event} or a line */
    public List<Outcome> push(Object... lines) {
        return pod.writer()
                .push(Stream.of(lines)
                        .map(line -> RecordLines.record(line.toString().getBytes(StandardCharsets.UTF_8)))
                        .toList());
    }

    /** @param asOf an instant or its text, "watermark", a receipt, or null for the latest */
    public static When when(@Nullable Object asOf) {
        String text = asOf == null ? null : asOf.toString();
        return asOf instanceof When given
                ? given
                : text != null && text.startsWith("r1.") ? When.parse(null, null, text) : When.parse(text, null, null);
    }

    /** As it reads after the wire. */
    public static Answer wire(Object json) {
        return new Answer(Json.parse(Json.write(json)));
    }

    public Answer features(String view, Object entity, @Nullable Object asOf, String... features) {
        Serving.Answers result = pod.reads()
                .features()
                .answer(when(asOf), List.of(request(view, entity, features)))
                .await()
                .indefinitely();
        return wire(result.moment().sign(result.answers().get(0).toJson()));
    }

    public Answer lineage(String view, Object entity, String feature, @Nullable Object asOf, int limit) {
        return wire(
                pod.reads().lineage().of(request(view, entity, feature), when(asOf), new Lineage.Page(limit, 0, null)));
    }

    private static Serving.Request request(String view, Object entity, String... features) {
        return new Serving.Request(view, served -> Keys.split(entity.toString()), List.of(features));
    }

    /** As text, with "null" for none. */
    public String value(String view, Object entity, String feature, @Nullable Object asOf) {
        return features(view, entity, asOf, feature).get("values").get(feature).text();
    }

    public static List<String> caveats(Answer answer) {
        return answer.get("caveats").items().stream()
                .map(caveat -> caveat.get("code").text())
                .distinct()
                .toList();
    }

    /** The values of every row, by key. */
    public Map<String, Answer> rows(String table, @Nullable Object asOf) {
        Map<String, Answer> rows = new TreeMap<>();
        String after = null;
        do {
            Answer page = wire(pod.reads().rows().page(table, when(asOf), after, 1000));
            page.get("rows").items().forEach(row -> rows.put(row.get("key").text(), row.get("values")));
            after = (String) page.get("next").value();
        } while (after != null);
        return rows;
    }

    public List<Answer> history(String table, Object key) {
        return wire(pod.reads().rows().history(table, Keys.split(key.toString()), When.LATEST, 0, 1000))
                .get("versions")
                .items();
    }

    /** Says that everything of the first source up to the instant is pushed. */
    public Watermarks.State vouch(Instant through) {
        return pod.watermarks()
                .vouch(pod.project().sources().values().iterator().next(), Micros.of(through), null);
    }

    public Answer status() {
        return wire(pod.status().toJson());
    }

    @Override
    public void close() {
        pod.close();
    }
}
