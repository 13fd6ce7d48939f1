package dev.stichtag.cli.scaffold;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.history.StoredTable;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.server.Services;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The changes of a user's test. They meet their contracts, and are stored as if they came from the source's log. */
final class TestChanges {
    private static final Map<String, Op> OPS = Map.of("insert", Op.CREATE, "update", Op.UPDATE, "delete", Op.DELETE);

    private final Services services;
    /** By table and key, as they were written. */
    private final Map<List<String>, Map<String, @Nullable Object>> rows = new HashMap<>();

    private final Map<StoredTable, List<Validation.Admitted>> changes = new LinkedHashMap<>();
    private long lastMicros = Long.MIN_VALUE;
    private long position;

    TestChanges(Services services) {
        this.services = services;
    }

    /** @throws UserError for an unknown table or a bad instant */
    void add(Yaml entry) {
        entry.allowOnly("at", "table", "insert", "update", "delete", "description");
        String at = entry.get("at").required("2026-03-01T12:00:00Z");
        String name = entry.get("table").required("payments");
        List<String> given =
                OPS.keySet().stream().filter(key -> entry.get(key).isPresent()).toList();
        if (given.size() != 1) {
            entry.reject(
                    "A change is one of insert, update and delete",
                    "Write it like 'insert: {id: 1, amount: 10.00}', or with a list of rows.");
        } else if (at != null && name != null) {
            long micros = ReadTime.instant("at", at);
            if (micros < lastMicros) {
                entry.get("at")
                        .reject(
                                "The change is earlier than the one before",
                                "Put the changes in the order of their commits.");
            }
            lastMicros = micros;
            entry.get(given.get(0))
                    .items()
                    .forEach(row -> add(services.catalog().table(name), requireNonNull(OPS.get(given.get(0))), row));
        }
    }

    private void add(StoredTable table, Op op, Yaml node) {
        Contract contract = table.contract();
        Map<String, @Nullable Object> given = new HashMap<>();
        for (Yaml cell : node.allowOnly(
                        contract.columns().stream().map(Column::name).toArray(String[]::new))
                .entries()) {
            Column column = contract.column(cell.name());
            String text = cell.text();
            try {
                if (column != null) {
                    given.put(column.name(), text == null ? null : Values.parse(column.type(), text));
                }
            } catch (BadValue e) {
                cell.reject(
                        UserError.quote(String.valueOf(text)) + " " + e.reason(),
                        "Write a value of the type " + requireNonNull(column).type() + ".");
                return;
            }
        }
        if (contract.key().stream().anyMatch(column -> given.get(column.name()) == null)) {
            node.reject(
                    "The row lacks a part of its key",
                    "Give " + contract.key().stream().map(Column::name).collect(Collectors.joining(" and ")) + ".");
            return;
        }
        List<String> id = Stream.concat(
                        Stream.of(table.name()),
                        contract.key().stream()
                                .map(column -> Values.keyPart(column.type(), String.valueOf(given.get(column.name())))))
                .toList();
        if (rows.containsKey(id) == (op == Op.CREATE)) {
            node.reject(
                    op == Op.CREATE ? "This row exists already" : "There is no such row",
                    "Give its whole key, and insert it once before anything else.");
            return;
        }
        Map<String, @Nullable Object> row = rows.computeIfAbsent(id, none -> new HashMap<>());
        contract.columns().forEach(column -> row.putIfAbsent(column.name(), null));
        row.putAll(given);
        Validation verdict = services.writer()
                .admitImported(
                        table, services.project().source(table.table().source()), new HashMap<>(row), lastMicros);
        if (verdict instanceof Validation.Admitted admitted) {
            changes.computeIfAbsent(table, none -> new ArrayList<>())
                    .add(new Validation.Admitted(admitted.contract(), fromLog(admitted, op), List.of()));
        } else {
            node.reject("The row breaks its contract: " + ((Validation.Rejected) verdict).detail(), "Correct it.");
        }
        if (op == Op.DELETE) {
            rows.remove(id);
        }
    }

    private Change fromLog(Validation.Admitted row, Op op) {
        Map<String, @Nullable String> values = new HashMap<>(row.change().values());
        if (op == Op.DELETE) {
            values.keySet()
                    .retainAll(row.contract().key().stream().map(Column::slot).toList());
        }
        return new Change(
                row.change().key(),
                op,
                Origin.LOG,
                LogPosition.postgres(++position),
                lastMicros,
                lastMicros,
                Long.toString(lastMicros),
                null,
                values,
                Set.of());
    }

    void store() {
        changes.forEach((table, some) -> services.writer().writeAdmitted(table, some, ChangeWriter.NOTHING_MORE));
    }
}
