package dev.stichtag.history.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.harness.Stores;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On the small store of release 0.1.0. {@code ReleasedStoreScenario} compares its answers. */
class HistoryUpgradeTest {
    private static final String OLD_TABLES = "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'old%'";

    private final String url = Stores.create();
    private final DatabaseUrl address = DatabaseUrl.parse(url, "the store");
    private final List<String> lines = new ArrayList<>();

    @BeforeEach
    void restore() throws IOException {
        try (InputStream dump = new GZIPInputStream(
                Files.newInputStream(Path.of("src/test/resources/dev/stichtag/store/release-0.1.0/store.sql.gz")))) {
            Stores.execute(url, new String(dump.readAllBytes(), StandardCharsets.UTF_8));
        }
    }

    /** Stops as a killed process would, at the first line that starts so. */
    private void runUntil(String start) {
        try (Store store = Store.open(Stores.VERTX, address)) {
            assertThatThrownBy(() ->
                            new HistoryUpgrade(store, line -> assertThat(line).doesNotStartWith(start)).run())
                    .isInstanceOf(AssertionError.class);
        }
    }

    private void run() {
        try (Store store = Store.open(Stores.VERTX, address)) {
            new HistoryUpgrade(store, lines::add).run();
        }
    }

    @Test
    void itSaysWhatItNeedsAndWaitsForAllPodsToStop() {
        try (Store oldPod = Store.connect(Stores.VERTX, address)) {
            assertThat(HistoryUpgrade.plan(oldPod)).contains("needs up to 1 MB more");
            assertThatThrownBy(this::run).hasMessageContaining("all pods are stopped");
            assertThat(oldPod.rows("SELECT number FROM head")).hasSize(1);
        }
    }

    @Test
    void itGoesOnWhereItWasStoppedAndFencesTheReleaseBefore() {
        List<String> records =
                Stores.query(url, "SELECT key, seq, row_values::jsonb FROM stichtag.history ORDER BY tableoid, 1, 2");
        runUntil("Reading history_2");
        assertThatThrownBy(() -> Stores.query(url, "SELECT number FROM stichtag.head"))
                .hasMessageContaining("does not exist");
        runUntil("Reading delta_1");
        Stores.execute(url, "VACUUM FULL stichtag.old_delta_1");
        run();

        assertThat(lines)
                .noneMatch(line -> line.contains("history_"))
                .last()
                .asString()
                .startsWith("The store is upgraded");
        assertThat(Stores.query(
                        url, "SELECT key, seq, stichtag.row_of(layout_id, row_values, key) FROM stichtag.history"))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(records);
        assertThat(Stores.query(url, OLD_TABLES)).containsExactly("0");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Reading history_3 | UPDATE stichtag.history_3 SET event_us = event_us + 1
            Reading delta_1   | DELETE FROM stichtag.unsealed_delta WHERE grouping_id = 1
            """)
    void copyThatDiffersDropsNothingAndIsMadeAnew(String stop, String damage) {
        runUntil(stop);
        Stores.execute(url, damage);
        List<String> tables = Stores.query(url, OLD_TABLES);

        assertThatThrownBy(this::run).hasMessageContaining("Nothing was dropped");
        assertThat(Stores.query(url, OLD_TABLES)).isEqualTo(tables);
        run();
        assertThat(Stores.query(url, OLD_TABLES)).containsExactly("0");
    }
}
