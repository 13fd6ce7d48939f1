package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.feature.engine.expression.StoreCalls;
import dev.stichtag.project.view.Window;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.SqlQuoting;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tumbling windows of one feature. The store's time zone rules decide them, and the answers are remembered. */
public final class Calendar {
    private static final int MOST_KEPT = 10_000;

    private final CompiledExpression around;
    private final NavigableMap<Long, Period> known = new ConcurrentSkipListMap<>();

    /** The window [start, end), and the start of the one before. */
    public record Period(long previousMicros, long startMicros, long endMicros) {}

    Calendar(Window.Tumbling tumbling, ZoneId zone) {
        around = CompiledExpression.inStore(
                IntStream.of(-1, 0, 1)
                        .mapToObj(shift -> "micros(" + startSql(tumbling, zone, "instant(t)", shift) + ")")
                        .collect(Collectors.joining(" || ' ' || ")),
                List.of(new Input("t", ColumnType.BIGINT)),
                ColumnType.TEXT);
    }

    /** SQL for the start of the window that lies {@code shift} windows after the one that holds an instant. */
    public static String startSql(Window.Tumbling tumbling, ZoneId zone, String instant, int shift) {
        return "window_start(%s, %d, %d, %s, %d)"
                .formatted(
                        instant,
                        tumbling.months(),
                        tumbling.length().toSeconds(),
                        SqlQuoting.literal(zone.getId()),
                        shift);
    }

    /** The one that holds an instant. Null while it is missing. */
    public @Nullable Period at(long micros, Fetcher fetcher) {
        Map.Entry<Long, Period> kept = known.floorEntry(micros);
        if (kept != null && micros < kept.getValue().endMicros) {
            return kept.getValue();
        }
        Object answer = fetcher.evaluate(around, index -> Long.toString(micros));
        if (answer == StoreCalls.PENDING) {
            return null;
        }
        long[] starts = Stream.of(String.valueOf(answer).split(" ", -1))
                .mapToLong(Long::parseLong)
                .toArray();
        if (known.size() > MOST_KEPT) {
            known.clear();
        }
        Period period = new Period(starts[0], starts[1], starts[2]);
        known.put(period.startMicros, period);
        return period;
    }
}
