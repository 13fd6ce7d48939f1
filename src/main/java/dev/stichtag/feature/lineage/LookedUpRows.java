package dev.stichtag.feature.lineage;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.stichtag.feature.engine.CountedRow;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.FoundRow;
import dev.stichtag.feature.engine.LookupPlan;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.TableChange;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Values;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one counted row has looked up.
 *
 * @param lookups by name, the change of each looked-up row, or null where none was found
 * @param lookedUp by name, the values that were read of that row
 */
public record LookedUpRows(
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, @Nullable Provenance> lookups,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, Map<String, @Nullable Object>> lookedUp) {
    static final LookedUpRows NONE = new LookedUpRows(Map.of(), Map.of());

    static Stream<TableChange> changes(FeaturePlan plan, CountedRow row) {
        return plan.lookups().stream()
                .flatMap(lookup -> Stream.ofNullable(found(row, lookup))
                        .map(found -> change(plan.view().table(lookup.lookup()), found)));
    }

    /** @param origins of its {@link #changes} */
    static LookedUpRows of(FeaturePlan plan, CountedRow row, Map<TableChange, Provenance> origins) {
        Map<String, @Nullable Provenance> changes = new LinkedHashMap<>();
        Map<String, Map<String, @Nullable Object>> values = new LinkedHashMap<>();
        for (LookupPlan lookup : plan.lookups()) {
            TimelineRow found = found(row, lookup);
            StoredTable table = plan.view().table(lookup.lookup());
            changes.put(lookup.lookup().name(), found == null ? null : origins.get(change(table, found)));
            if (found != null) {
                Fields read = new Fields();
                plan.columnsOf(lookup)
                        .forEach(column -> read.put(
                                column,
                                Values.toJson(
                                        requireNonNull(table.contract().column(column))
                                                .type(),
                                        found.value(column))));
                values.put(lookup.lookup().name(), read);
            }
        }
        return new LookedUpRows(changes, values);
    }

    private static @Nullable TimelineRow found(CountedRow row, LookupPlan lookup) {
        FoundRow found = row.found(lookup.lookup());
        return found == null ? null : found.row();
    }

    static TableChange change(StoredTable table, TimelineRow row) {
        return new TableChange(table, new ChangeId(row.key(), row.seq()));
    }
}
