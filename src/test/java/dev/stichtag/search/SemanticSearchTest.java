package dev.stichtag.search;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.TestPod.caveats;
import static dev.stichtag.search.SearchTest.assertRefused;
import static dev.stichtag.search.Searches.keys;
import static dev.stichtag.search.Searches.memo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.store.embedded.LocalPostgres;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With real pgvector, from the PostgreSQL in {@code STICHTAG_PGVECTOR_BIN}, and a real model. */
class SemanticSearchTest {
    private static final String HOUSING = "paying the landlord";
    private static final String PETS = "animal doctor";

    @TempDir
    static Path folder;

    private static @Nullable LocalPostgres postgres;
    private static int stores;

    private final List<TestPod> pods = new ArrayList<>();
    private ModelServer server;

    @BeforeEach
    void startServer() throws IOException {
        server = new ModelServer();
    }

    @AfterEach
    void stop() {
        pods.forEach(TestPod::close);
        server.close();
    }

    @AfterAll
    static void stopPostgres() {
        if (postgres != null) {
            postgres.close();
        }
    }

    @Test
    void meaningFindsWhatWordsDoNotAndEachTextIsEmbeddedOnce() {
        String store = store();
        Searches meaning = start(store, "mini", "");
        start(store, "mini", "");
        TestPod pod = meaning.pod();
        pushMemos(pod);
        pod.push(
                memo("u", 5, 1, "Monthly rent for the apartment").with("status", "returned"),
                memo("c", 6, 6, "Flight to Lisbon"));
        caughtUp(meaning);

        assertThat(server.answered.stream().flatMap(List::stream)).hasSize(4).doesNotHaveDuplicates();
        assertThat(server.answered).anyMatch(texts -> texts.size() == 4);
        assertThat(meaning.in(SearchQuery.Mode.TEXT).keys(HOUSING, null)).isEmpty();
        assertThat(meaning.keys(HOUSING, null)).hasSize(5).startsWith("1");
        assertThat(meaning.keys(PETS, null)).startsWith("2");
        assertThat(caveats(meaning.ask(PETS, null))).isEmpty();
        Searches hybrid = meaning.in(SearchQuery.Mode.HYBRID);
        String both = "a veterinarian treats a sick dog or puppy or 4711";
        assertThat(meaning.keys(both, null)).startsWith("2");
        assertThat(hybrid.keys(both, null)).startsWith("4", "2");
        for (Searches searches : List.of(meaning, hybrid)) {
            assertThat(searches.pagesFrom(searches.page(both, null, null, 1), both, 1))
                    .isEqualTo(searches.keys(both, null));
        }
    }

    @Test
    void erasedTextLosesItsVectorAndLaterTextsStillGetTheirs() {
        String store = store();
        Searches meaning = start(store, "mini", "");
        TestPod pod = meaning.pod();
        pod.push(memo("c", 1, 1, "Flight to Lisbon"), memo("c", 2, 2, "Monthly rent for the apartment"));
        caughtUp(meaning);

        pod.erase("payment", 2);

        assertThat(Stores.query(store, "SELECT count(*) FROM stichtag.vectors_1"))
                .containsExactly("1");
        pod.push(memo("c", 3, 3, "Rent for the flat"));
        caughtUp(meaning);
        assertThat(meaning.keys(HOUSING, null)).containsExactly("3", "1");
    }

    @Test
    void slowOrFailingEndpointDelaysOnlyTheVectorsAndNothingStaleIsReturned() {
        Searches meaning = start(store(), "mini", "");
        TestPod pod = meaning.pod();
        pushMemos(pod);
        caughtUp(meaning);
        CompletableFuture<Integer> late = new CompletableFuture<>();
        server.status = request -> request.texts().contains("Concert tickets") ? late.join() : 200;

        pod.push(memo("u", 10, 1, "Concert tickets"), Event.delete("payments", 11, 2));

        assertThat(meaning.in(SearchQuery.Mode.TEXT).keys("concert", null)).containsExactly("1");
        JsonValue meanwhile = meaning.ask(HOUSING, null);
        assertThat(keys(meanwhile)).containsExactlyInAnyOrder("3", "4");
        assertThat(caveats(meanwhile)).containsExactly("vectors_behind");
        assertThat(meaning.keys(HOUSING, at(9))).hasSize(4).startsWith("1");
        assertThat(vectors(meaning).get("waiting").number()).isEqualTo(1);

        late.complete(503);
        until(() -> meaning.gauge("stichtag.vectors.failing") == 1);
        assertThat(meaning.gauge("stichtag.vectors.lag.seconds")).isPositive();
        assertThat(vectors(meaning).get("problem").text()).contains("503").doesNotContain(ModelServer.KEY, "Concert");

        server.status = request -> 200;
        caughtUp(meaning);
        assertThat(meaning.keys("live music", null)).hasSize(3).startsWith("1");
        assertThat(meaning.ask(HOUSING, meanwhile.get("receipt").text())).isEqualTo(meanwhile);
        assertThat(vectors(meaning).get("problem").isNull()).isTrue();
    }

    @Test
    void refusedTextHoldsUpNoOther() {
        Searches meaning = start(store(), "mini", "");
        server.status =
                request -> request.texts().stream().anyMatch(text -> text.length() > 100 || text.contains("forbidden"))
                        ? 400
                        : 200;

        meaning.pod()
                .push(
                        memo("c", 1, 1, "forbidden"),
                        memo("c", 2, 2, "Rent for the flat. ".repeat(20)),
                        memo("c", 3, 3, "Dog food"));
        caughtUp(meaning);

        JsonValue answer = meaning.ask(HOUSING, null);
        assertThat(keys(answer)).containsExactly("2", "3");
        assertThat(caveats(answer)).containsExactly("text_refused");
    }

    @Test
    void newModelIsBuiltWhileTheOldOneAnswersAndASwappedOneIsNoticed() {
        String store = store();
        Searches old = start(store, "mini", "");
        pushMemos(old.pod());
        caughtUp(old);
        JsonValue before = old.ask(HOUSING, null);
        pods.remove(0).close();
        server.models.put("short", text -> ModelServer.mini(text).subList(0, 256));
        server.status =
                request -> request.model().equals("short") && !request.texts().isEmpty() ? 429 : 200;

        Searches meaning = start(store, "short", "");

        assertThat(meaning.ask(HOUSING, null).get("hits")).isEqualTo(before.get("hits"));
        assertThat(vectors(meaning).get("waiting").number()).isEqualTo(4);
        server.status = request -> 200;
        until(() -> vectors(meaning).get("answering").text().equals("short"));
        JsonValue after = meaning.ask(HOUSING, null);
        assertThat(keys(after)).hasSize(4).startsWith("1");
        assertThat(after.get("hits")).isNotEqualTo(before.get("hits"));
        assertThat(meaning.ask(HOUSING, before.get("receipt").text())).isEqualTo(before);

        server.models.put("short", text -> ModelServer.reversed(text).subList(0, 256));

        assertRefused(() -> meaning.ask(PETS, null), "embedding_unavailable");
        await().ignoreExceptions().until(() -> meaning.keys(PETS, null).size() == 4);
        assertThat(meaning.keys(PETS, null)).startsWith("2");
    }

    @Test
    void anIndexThatIsGivenUpIsEmptiedWithItsReceiptsAndCanBeBuiltAnew() {
        String store = store();
        Searches first = start(store, "mini", "");
        pushMemos(first.pod());
        caughtUp(first);
        pods.remove(0).close();
        String rows =
                "SELECT FROM stichtag.documents_1 UNION ALL SELECT FROM stichtag.texts_1 UNION ALL SELECT FROM stichtag.vectors_1";
        int before = Stores.query(store, rows).size();
        assertThat(before).isGreaterThanOrEqualTo(12);
        Stores.execute(store, "DELETE FROM stichtag.lease");

        try (TestPod pod =
                TestPod.start(Searches.bank(folder, "receipts: {retain: 30d}").load(), store)) {
            pod.retainAt(Instant.now());
            assertThat(Stores.query(store, rows)).hasSize(before);
            pod.retainAt(Instant.now().plus(Duration.ofDays(31)));
        }

        assertThat(Stores.query(store, rows)).isEmpty();
        Searches again = start(store, "mini", "");
        caughtUp(again);
        assertThat(again.keys(HOUSING, null)).hasSize(4).startsWith("1");
    }

    @Test
    void filtersDoNotStarveAnApproximateSearch() {
        // More near texts than HNSW gives candidates, and more far rows than a filter is applied first for.
        server.models.put("mini", text -> {
            Random noise = new Random(text.hashCode());
            return IntStream.range(0, 8)
                    .mapToObj(i -> (i == (text.startsWith("far") ? 1 : 0) ? 10 : 0) + noise.nextFloat())
                    .toList();
        });
        Searches meaning = start(store(), "mini", ", approximate: true, batch_size: 1000");
        meaning.pod()
                .push(IntStream.range(0, 3200)
                        .mapToObj(id -> memo("c", 1, id, id < 1100 ? "near " + id : "far " + id % 5)
                                .with("account_id", id < 1100 ? 1 : id < 3197 ? 2 : 3))
                        .toArray());
        caughtUp(meaning);

        JsonValue near = meaning.page("near 7", null, null, 100);
        assertThat(keys(near)).hasSize(100).startsWith("7");
        assertThat(caveats(near)).containsExactly("approximate");
        assertThat(caveats(meaning.page("near 7", near.get("receipt").text(), null, 10)))
                .isEmpty();
        assertThat(keys(meaning.page("near 7", null, null, 10, "account_id=2"))).hasSize(10);
        assertThat(keys(meaning.page("near 7", null, null, 10, "account_id=3"))).hasSize(3);
        assertThat(keys(meaning.in(SearchQuery.Mode.HYBRID).page("near 7", null, null, 10, "account_id=2")))
                .hasSize(10);
    }

    @Test
    void withoutPgvectorTheErrorSaysWhatToInstallAndWordsAreStillFound() {
        Searches meaning = open(Stores.migrated(), "mini", "");
        pushMemos(meaning.pod());

        assertThat(meaning.in(SearchQuery.Mode.TEXT).keys("rent", null)).containsExactly("1");
        assertThatThrownBy(() -> meaning.ask(HOUSING, null)).hasMessageContaining("postgresql-17-pgvector");
        until(() -> vectors(meaning).get("problem").text().contains("Install pgvector"));
        assertThat(server.answered).isEmpty();
    }

    private static void pushMemos(TestPod pod) {
        pod.push(
                memo("c", 1, 1, "Monthly rent for the apartment"),
                memo("c", 2, 2, "Vet bill, vaccination of our cat"),
                memo("c", 3, 3, "Flight to Lisbon"),
                memo("c", 4, 4, "Order 4711"));
    }

    private static String store() {
        String bin = System.getenv("STICHTAG_PGVECTOR_BIN");
        assumeTrue(bin != null, "Set STICHTAG_PGVECTOR_BIN to the bin folder of a PostgreSQL that has pgvector");
        if (postgres == null) {
            postgres = Stores.quickToConnect(LocalPostgres.start(
                    folder.resolve("postgres"), Map.of("fsync", "off", "shared_buffers", "64MB"), Path.of(bin)));
            Stores.execute(postgres.url(), "CREATE DATABASE migrated");
            Stores.migrate(url("migrated"));
        }
        String name = "vectors_" + ++stores;
        Stores.execute(postgres.url(), "CREATE DATABASE " + name + " TEMPLATE migrated ");
        String url = url(name);
        if (stores % 2 == 0) {
            // As an administrator would, outside our schema.
            Stores.execute(url, "CREATE EXTENSION vector");
        }
        return url;
    }

    private static String url(String database) {
        return postgres.url().replaceFirst("/postgres$", "/" + database);
    }

    private Searches open(String store, String model, String more) {
        String index = """
                subjects: {payment: {table: payments, erase: all}}
                indexes:
                  memos:
                    table: payments
                    text: memo
                    filters: account_id
                    embedding: {url: '%s', model: %s, api_key: '${KEY}'%s}
                """.formatted(server.url(), model, more);
        pods.add(TestPod.start(Searches.bank(folder, index).load(Map.of("KEY", ModelServer.KEY)), store));
        return new Searches(pods.get(pods.size() - 1), "memos", SearchQuery.Mode.SEMANTIC).built();
    }

    private Searches start(String store, String model, String more) {
        Searches searches = open(store, model, more);
        until(() -> !vectors(searches).get("answering").isNull());
        return searches;
    }

    private static JsonValue vectors(Searches searches) {
        return searches.status().get("vectors");
    }

    private static void caughtUp(Searches searches) {
        until(() -> searches.status().get("lag_seconds").text().equals("0.0")
                && vectors(searches).get("waiting").number() == 0);
    }

    private static void until(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(50)).until(condition);
    }
}
