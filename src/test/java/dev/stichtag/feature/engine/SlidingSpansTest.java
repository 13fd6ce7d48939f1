package dev.stichtag.feature.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Stores;
import dev.stichtag.project.view.Window;
import dev.stichtag.project.yaml.Durations;
import dev.stichtag.value.Micros;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlidingSpansTest {
    private static final String DATABASE = Stores.create();

    /** Around the ends of short months, and both changes of the clocks. */
    @ParameterizedTest
    @CsvSource({
        "2026-02-28T11:00:00Z, 1, 0",
        "2026-02-28T11:00:00Z, 1, 1",
        "2026-03-29T01:10:00Z, 1, 0",
        "2026-02-28T01:20:00Z, 1, 0",
        "2025-10-26T00:40:00Z, 12, 0",
        "2025-10-26T01:40:00Z, 1, 2",
        "2025-09-26T00:30:00Z, 1, 0",
        "2026-01-30T23:30:00Z, 1, 0",
        "2024-02-29T12:00:00Z, 12, 0"
    })
    void windowOfMonthsHoldsATimeExactlyWhenPostgresSaysSo(Instant place, int months, int offset) {
        List<Span> spans = SlidingSpans.of(
                new Window.Sliding(
                        new Durations.Length(months, Duration.ZERO), new Durations.Length(offset, Duration.ZERO)),
                ZoneId.of("Europe/Berlin"),
                Micros.of(place));

        String edge = offset == 0 ? "t" : "t - interval '" + offset + " months'";
        List<String> turns = Stores.query(DATABASE, """
                SELECT (extract(epoch FROM t) * 1e6)::bigint FROM (SELECT t, holds, lag(holds, 1, false) OVER (ORDER BY t) AS held FROM (
                    SELECT t, '%1$s' <= %2$s AND '%1$s' > %2$s - interval '%3$d months' AS holds
                    FROM set_config('TimeZone', 'Europe/Berlin', false), generate_series(timestamptz '%1$s' - interval '1 hour', timestamptz '%1$s' + interval '%4$d days', '10 minutes') t) x) y
                WHERE holds <> held ORDER BY t""".formatted(place, edge, months, 31 * (months + offset) + 9));
        assertThat(spans.stream()
                        .flatMap(span -> Stream.of(span.fromMicros(), span.untilMicros()))
                        .map(String::valueOf))
                .containsExactlyElementsOf(turns);
    }
}
