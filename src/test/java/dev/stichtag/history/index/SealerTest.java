package dev.stichtag.history.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.store.Store;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SealerTest {
    @TempDir
    Path folder;

    @Test
    void smallRowsOfAnEntityAreMergedAndNoDeltaOrAnswerChanges() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).load(), Stores.migrated(), null, 0)) {
            Store store = pod.services().store();
            for (int n = 1; n <= 20; n++) {
                pod.push(Event.payment("c", n, n, 1, "1.00", "settled"));
                List<String> before = StoredDeltas.described(store, 1);
                StoredDeltas.sealAll(store);

                assertThat(StoredDeltas.described(store, 1)).hasSize(n).isEqualTo(before);
                assertThat(pod.value("account", 1, "balance", null)).isEqualTo(n + ".00");
            }
            assertThat(Stores.query(
                            pod.storeUrl(),
                            "SELECT (SELECT count(*) FROM stichtag.unsealed_delta), count(*) FROM stichtag.delta_1"))
                    .containsExactly("0|6");
        }
    }

    @Test
    void entityWithMoreRowsThanOneStatementLoadsIsWhole() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).load(), Stores.migrated(), null, 0)) {
            for (int n = 1; n <= 3; n++) {
                pod.push(Event.payment("c", n, n, 1, "1.00", "settled"));
                StoredDeltas.sealAll(pod.services().store());
            }
            // Each copy adds its payment once more.
            Stores.execute(
                    pod.storeUrl(),
                    "INSERT INTO stichtag.delta_1 SELECT d.* FROM stichtag.delta_1 d, generate_series(1, 1499)");
            pod.push(Event.payment("c", 4, 4, 1, "1.00", "settled"));

            assertThat(pod.value("account", 1, "balance", null)).isEqualTo("4501.00");
            assertThat(StoredDeltas.of(pod.services().store(), 1)).hasSize(4501);
        }
    }

    @Test
    void quietIndexIsSealedAndPassedMarkersAreDropped() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            for (int n = 1; n <= 3; n++) {
                pod.push(
                        Event.payment("c", n, n, 1, "1.00", "settled"),
                        Event.marker("END", n, Event.at(n), Map.of("payments", 1)));
            }
            pod.vouch(Event.at(5));

            await().untilAsserted(() -> assertThat(Stores.query(
                            pod.storeUrl(),
                            "SELECT (SELECT count(*) FROM stichtag.unsealed_delta), transaction FROM stichtag.marker"))
                    .containsExactly("0|3"));
        }
    }
}
