package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Times;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Reads a date or a time as the microseconds at which it lies, and a whole number as itself. */
final class Placement {
    /** Of a null. It is below every window. */
    static final long NOWHERE = Long.MIN_VALUE;

    static final long MINUS_INFINITY = Long.MIN_VALUE + 1;
    static final long INFINITY = Long.MAX_VALUE - 1;

    /** The last instant that a window or a lookup can be about. */
    static final long LAST_DAY = Micros.of(Instant.parse("9999-12-31T00:00:00Z"));

    private static final int MOST_DAYS = 50_000;

    private final CompiledExpression instant;
    /** Dates are few, and only the store knows when one starts in a zone. Null for any other type. */
    private final @Nullable Map<String, Long> days;

    Placement(Compiler compiler, ColumnReference column, ZoneId zone) {
        boolean utc = column.type().kind() == ColumnType.Kind.INSTANT
                || !column.type().isMoment()
                || zone.getId().equals("UTC");
        instant = compiler.compile(
                utc ? column.sqlName() : SqlTypes.instant(column.sqlName(), column.type(), zone),
                List.of(new Input(column.sqlName(), column.type())),
                utc ? column.type() : ColumnType.INSTANT);
        days = column.type().kind() == ColumnType.Kind.DATE ? new ConcurrentHashMap<>() : null;
    }

    /** Is the same for placements that give the same. */
    Object identity() {
        return instant;
    }

    long of(@Nullable String canonical, Fetcher fetcher) {
        Long known = days == null || canonical == null ? null : days.get(canonical);
        Object value = known != null || canonical == null ? known : fetcher.evaluate(instant, index -> canonical);
        if (known == null && days != null && value instanceof Long start && days.size() < MOST_DAYS) {
            days.put(requireNonNull(canonical), start);
        }
        return value instanceof Long micros
                ? micros
                : value == null ? NOWHERE : Times.MINUS_INFINITY.equals(value) ? MINUS_INFINITY : INFINITY;
    }
}
