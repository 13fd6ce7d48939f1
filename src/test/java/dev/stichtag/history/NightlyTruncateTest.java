package dev.stichtag.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A staging table that is emptied and filled again and again. */
class NightlyTruncateTest {
    @TempDir
    Path folder;

    private static Event row(long seconds, long id) {
        return Event.payment("c", seconds, id, 1, "1.00", "settled");
    }

    private static List<String> listed(TestPod pod) {
        return Stores.query(
                pod.storeUrl(),
                "SELECT truncate_seq, string_agg(key, ' ' ORDER BY key) FROM stichtag.key_since_truncate GROUP BY 1 ORDER BY 1");
    }

    @Test
    void neitherRowsNorTheNextTruncateReadTheKeysOfEarlierNights() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            pod.push(row(1, 1), row(2, 2));
            // The change of 11 overtakes its truncate, and that of 8 comes late.
            pod.push(row(11, 3));
            pod.push(Event.truncate("payments", 10));
            pod.push(row(8, 4), row(12, 1));
            // Whoever reads the record of key 2 fails.
            Stores.execute(pod.storeUrl(), "UPDATE stichtag.history SET origin = 'x' WHERE key = '2'");
            pod.push(Event.truncate("payments", 20), row(21, 5), Event.truncate("payments", 30), row(31, 1));

            assertThat(listed(pod)).containsExactly("1|% 1 3", "2|% 5", "3|% 1");
            assertThat(Stream.of(10, 11, 19, 20, 29, 30, 31)
                            .map(seconds -> pod.rows("payments", Event.at(seconds))
                                    .keySet()
                                    .toString()))
                    .containsExactly("[]", "[3]", "[1, 3]", "[]", "[5]", "[]", "[1]");
            assertThat(Stream.of(9, 19, 20, 29, 31)
                            .map(seconds -> pod.value("account", 1, "payments", Event.at(seconds))))
                    .containsExactly("3", "2", "0", "1", "1");
            assertThatThrownBy(() -> pod.rows("payments", Event.at(9))).hasMessageContaining("origin 'x'");
        }
    }

    @Test
    void lateTruncateAndOneWithoutAListGoThroughAllKeys() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            pod.push(row(1, 1), row(11, 2), row(21, 3), Event.truncate("payments", 20));
            String before =
                    pod.features("account", 1, Event.at(15)).get("receipt").text();
            pod.push(Event.truncate("payments", 10));

            assertThat(pod.rows("payments", Event.at(15))).containsOnlyKeys("2");
            assertThat(pod.rows("payments", before)).containsOnlyKeys("1", "2");

            // As in a store that was upgraded.
            Stores.execute(pod.storeUrl(), "DELETE FROM stichtag.key_since_truncate");
            assertThat(pod.rows("payments", null)).containsOnlyKeys("3");
            pod.push(Event.truncate("payments", 30), row(31, 4));
            assertThat(pod.rows("payments", null)).containsOnlyKeys("4");
            assertThat(pod.value("account", 1, "payments", null)).isEqualTo("1");
        }
    }
}
