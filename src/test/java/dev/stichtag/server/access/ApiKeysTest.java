package dev.stichtag.server.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("unit")
class ApiKeysTest {
    private static final String ONE = "first-key-0123456789abcdef";
    private static final String TWO = "second:key/0123456789abcdef==";

    @TempDir
    Path folder;

    @Test
    void keyIsFoundWholeOrByItsHashAndTheHashIsNoKey() {
        String hash = "cf9432d781b76050c02c36e1bae9af84f58674e0d14280104545b0f4fa4f558a";
        ApiKeys keys = new ApiKeys("a:read:sha256:" + hash + ", b:read+ingest:" + TWO, null);

        assertThat(keys.find(ONE)).isEqualTo(new Caller("a", "key", null, Rights.of(Role.READ)));
        assertThat(keys.find(TWO).rights().roles()).containsExactly(Role.READ, Role.INGEST);
        assertThat(List.of(hash, "sha256:" + hash, ONE + "0", ONE.substring(1), ""))
                .allMatch(key -> keys.find(key) == null);
    }

    @Test
    void fileReadsTheSameWithAMarkCrlfCommentsSpacesAndCapitals() throws IOException {
        for (Charset charset : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE)) {
            Path file = Files.writeString(
                    folder.resolve("keys"),
                    "\uFEFF# name:roles:key, one a line\r\n\r\n a : READ + Operate : " + ONE
                            + " # until May\r\nb:ingest:" + TWO + ";",
                    charset);
            ApiKeys keys = new ApiKeys("", file);

            assertThat(keys.find(ONE).rights().roles()).containsExactly(Role.READ, Role.OPERATE);
            assertThat(keys.find(TWO).name()).isEqualTo("b");
        }
    }

    @Test
    void changedFileRevokesEvenIfAnotherEntryHasAMistake() throws IOException {
        Path file = Files.writeString(folder.resolve("keys"), "a:read:" + ONE);
        ApiKeys keys = new ApiKeys("", file);

        Files.writeString(file, "a:read:" + TWO);
        keys.refresh();
        assertThat(keys.find(ONE)).isNull();
        Files.writeString(file, "b:reed:" + ONE + "b\na:read:" + ONE);
        keys.refresh();
        assertThat(keys.find(TWO)).isNull();
        assertThat(keys.find(ONE + "b")).isNull();
        Files.delete(file);
        keys.refresh();
        assertThat(keys.find(ONE)).isNotNull();
        Files.writeString(file, "");
        keys.refresh();
        assertThat(keys.find(ONE)).isNull();
        assertThat(keys.isSetUp()).isTrue();
    }

    @Test
    void mistakeNamesItsPlaceAndNeverAKey() {
        Map.of(
                        ONE,
                        "name:roles:key in STICHTAG_API_KEYS, but",
                        "a:read,ingest:" + ONE,
                        "entry 1",
                        "a:" + ONE + ":read",
                        "no role",
                        "\na:reed:" + ONE,
                        "line 2, but found a word that is no role. Did you mean 'read'?",
                        "a:read:short",
                        "24 to 512",
                        "a:read:" + ONE + " b:read:" + TWO,
                        "without spaces",
                        "a:read:sha256:" + ONE,
                        "64 hexadecimal digits",
                        "a:read:" + ONE + ",b:operate:" + ONE,
                        "entry 2, but found that of an earlier entry")
                .forEach((list, message) -> assertThatThrownBy(() -> new ApiKeys(list, null))
                        .hasMessageContaining(message)
                        .hasMessageNotContaining(ONE));
        assertThatThrownBy(() -> new ApiKeys("", folder.resolve(ONE)))
                .hasMessageContaining("no such file")
                .hasMessageNotContaining(ONE);
    }
}
