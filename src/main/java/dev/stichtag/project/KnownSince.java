package dev.stichtag.project;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.project.yaml.Zones;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Micros;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The column that says since when each row of an append-only table was known, and the zone of its values. */
public record KnownSince(Column column, ZoneId zone, FileLine place) {
    static final String KEY = "known_since";

    private static final Pattern ORDINARY_YEAR = Pattern.compile("\\d{4}-[^ ]+");

    static @Nullable KnownSince read(TableSetting setting) {
        Yaml node = setting.node();
        Yaml columnNode = node.isMapping() ? node.allowOnly("column", "zone").get("column") : node;
        Yaml zoneNode = node.isMapping() ? node.get("zone") : node.absent("zone");
        Column column = setting.timeColumn(columnNode);
        if (column == null) {
            return null;
        }
        if (column.type().kind() == ColumnType.Kind.INSTANT) {
            return new KnownSince(column, ZoneId.of("UTC"), node.place());
        } else if (!zoneNode.isPresent()) {
            columnNode.reject(
                    column.name() + " has no time zone",
                    "Write '" + KEY + ": {column: " + column.name() + ", zone: Europe/Berlin}'.");
        } else {
            return new KnownSince(column, Zones.read(zoneNode), node.place());
        }
        return null;
    }

    /**
     * The latest instant that a canonical value can mean, so that no row shows too early: the end of a date, and the
     * second of an hour that occurs twice. Null for infinity and for years outside 1 to 9999.
     */
    public static @Nullable Long micros(ColumnType type, String value, ZoneId zone) {
        if (!type.isMoment() || !ORDINARY_YEAR.matcher(value).matches()) {
            return null;
        }
        Instant instant = switch (type.kind()) {
            case DATE -> LocalDate.parse(value).plusDays(1).atStartOfDay(zone).toInstant();
            case TIMESTAMP ->
                LocalDateTime.parse(value)
                        .atZone(zone)
                        .withLaterOffsetAtOverlap()
                        .toInstant();
            default -> Instant.parse(value);
        };
        return Math.max(Micros.START_OF_TIME, Micros.of(instant.plusNanos(999)));
    }
}
