package dev.stichtag.server.api;

import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.RecordedAnswer;
import dev.stichtag.harness.Stores;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;

/**
 * A store that release 0.1.0 wrote for the example bank, as {@code pg_dump --inserts} gave it, with that release's answers.
 * It holds a snapshot, a late change, a delete, a truncate, a quarantined record and a revised window.
 */
abstract class ReleasedStoreScenario extends HttpScenario {
    private static final Path RELEASE = Path.of("src/test/resources/dev/stichtag/store/release-0.1.0");

    @Test
    void itGivesTheSameAnswersAndTakesWhatIsNew() throws IOException {
        String store = Stores.create();
        try (InputStream dump = new GZIPInputStream(Files.newInputStream(RELEASE.resolve("store.sql.gz")))) {
            Stores.execute(store, new String(dump.readAllBytes(), StandardCharsets.UTF_8));
        }
        ProjectFolder project = bank();
        serve(project.settings("indexes: {memos: {table: payments, text: [memo]}}\n"), store);

        for (String line : Files.readAllLines(RELEASE.resolve("answers.jsonl"))) {
            JsonValue recorded = new JsonValue(Json.parse(line));
            String path = recorded.get("path").text();
            RecordedAnswer.assertHolds(
                    path,
                    Json.parse(get(path).statusCode(200).extract().asString()),
                    recorded.get("answer").value());
        }

        push(Event.payment("u", 100, 2, 10, "30.00", "settled").with("memo", "dinner"));
        get("/v1/features/account/10").body("values.balance", equalTo("130.25"));
        await().untilAsserted(() ->
                get("/v1/search/memos?q=dinner&as_of=" + Event.at(25)).body("hits[0].values.amount", equalTo("25.00")));
    }
}
