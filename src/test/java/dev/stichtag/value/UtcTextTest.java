package dev.stichtag.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDateTime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("unit")
class UtcTextTest {
    @ParameterizedTest
    @CsvSource({
        "2026-03-04T13:05:00Z, 2026-03-04T13:05:00",
        "2026-03-04 13:05:00.25+00:00, 2026-03-04T13:05:00.250",
        "2026-03-04 13:05:00.25+00, 2026-03-04T13:05:00.250",
        "0001-01-01T00:00:00.000000001Z, 0001-01-01T00:00:00.000000001",
        "2024-02-29T23:59:59.999999Z, 2024-02-29T23:59:59.999999"
    })
    void usualSpellingIsRead(String text, LocalDateTime expected) {
        assertThat(UtcText.parse(text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "Z",
                "2026-03-04T13:05:00",
                "2026-03-04T13:05:00+01:00",
                "2026-03-04T13:05Z",
                "2026-03-04T13:05:00.Z",
                "2026-03-04T13:05:00.1234567891Z",
                "2026-03-04T13:05:00.-5Z",
                "2026-02-29T13:05:00Z",
                "2026-03-04T24:00:00Z",
                "-026-03-04T13:05:00Z",
                "2026-03-04T13:0x:00Z",
                "2026-03-04T13:05:00Z BC"
            })
    void anyOtherIsLeftToTheFullReaders(String text) {
        assertThat(UtcText.parse(text)).isNull();
    }
}
