package dev.stichtag.ingest.poll;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.source.database.RowPage;
import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.source.database.SourceTable;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import dev.stichtag.value.UserError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the stored rows that the source no longer has, by asking it for their keys. */
record DeletedRows(StoreReader store, StoredTable stored, SourceTable table) {

    /** @param place the last stored key that was looked up, or empty */
    RowPage find(List<String> place, int pageRows) {
        int limit = Math.min(pageRows, table.maxKeys());
        List<String> keys = List.copyOf(new HistoryReader(store, stored, KnownAt.newest(store))
                .rowsAfter(place.isEmpty() ? null : place.get(0), limit, Long.MAX_VALUE)
                .keySet());
        if (keys.isEmpty()) {
            return new RowPage(List.of(), List.of(), List.of(), table.clockMicros());
        }
        RowPage found = table.withKeys(keys.stream().map(Keys::split).toList());
        Set<String> present = found.rows().stream().map(this::keyOf).collect(Collectors.toSet());
        return new RowPage(
                List.of(),
                keys.stream()
                        .filter(key -> !present.contains(key))
                        .map(this::columnsOf)
                        .toList(),
                keys.size() < limit ? List.of() : List.of(keys.get(limit - 1)),
                found.readMicros());
    }

    private String keyOf(Map<String, @Nullable String> row) {
        try {
            return Contract.keyOf(
                    stored.contract().key(),
                    table.key().stream()
                            .map(field -> requireNonNull(row.get(field.name())))
                            .toList());
        } catch (UserError e) {
            throw new SourceFailure(
                    "A key of " + table.shape().physicalName() + " does not have the type that its contract declares");
        }
    }

    private Map<String, @Nullable String> columnsOf(String key) {
        List<String> parts = Keys.split(key);
        Map<String, @Nullable String> columns = new LinkedHashMap<>();
        IntStream.range(0, parts.size())
                .forEach(i -> columns.put(table.key().get(i).name(), parts.get(i)));
        return columns;
    }
}
