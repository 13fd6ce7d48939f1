package dev.stichtag.project;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.project.yaml.Durations;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Micros;
import java.time.Duration;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** A table's horizon: a row that leaves the source when its time is older than this was archived, and stays with us. */
public record ArchiveHorizon(Column by, Durations.Length age) {
    static final String KEY = "archive";

    /** No zone is further ahead of UTC. */
    private static final ZoneOffset EARLIEST_ZONE = ZoneOffset.ofHours(14);

    static @Nullable ArchiveHorizon read(TableSetting setting) {
        Yaml node = setting.node().allowOnly("by", "age");
        Column column = setting.timeColumn(node.get("by"));
        Durations.Length age = node.get("age").required("400d") == null ? null : Durations.length(node.get("age"));
        return column == null || age == null ? null : new ArchiveHorizon(column, age);
    }

    /**
     * Whether a row was beyond the horizon at an instant. A value without a zone counts as the earliest instant that it
     * can mean, so that a job which archives by its own calendar is never ahead of us.
     */
    public boolean covers(Contract contract, RowImage row, long atMicros) {
        String value = row.value(contract.indexOf(by.name()));
        Long micros = value == null ? null : KnownSince.micros(by.type(), value, EARLIEST_ZONE);
        long length = by.type().kind() == ColumnType.Kind.DATE ? Micros.of(Duration.ofDays(1)) : 0;
        return micros != null && micros - length < Retention.before(Micros.instant(atMicros), age);
    }
}
