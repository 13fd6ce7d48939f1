package dev.stichtag.project.contract;

import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.source.debezium.FieldNames;
import dev.stichtag.source.debezium.Message;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Takes the values that must not be stored out of a table's changes, before a contract or the quarantine sees them. */
public final class Protection {
    /** Shorter values are equal by chance. */
    private static final int SHORTEST_COPY = 8;

    private final Table table;
    private final List<ProtectedColumn> columns;
    private final boolean dropsUndeclared;
    private final Map<String, ProtectedColumn> byFieldName = new HashMap<>();
    private final Set<String> declaredNow;
    private final Set<String> declaredEver = new HashSet<>();

    public Protection(Table table, List<ProtectedColumn> columns, boolean dropsUndeclared) {
        this.table = table;
        this.columns = List.copyOf(columns);
        this.dropsUndeclared = dropsUndeclared;
        columns.forEach(column -> column.fieldNames().forEach(name -> byFieldName.put(name, column)));
        declaredNow = fieldNames(table.contract());
        table.versions().forEach(version -> declaredEver.addAll(fieldNames(version)));
    }

    private static Set<String> fieldNames(Contract contract) {
        return contract.columns().stream()
                .flatMap(column -> FieldNames.spellings(column.sourceName()).stream())
                .collect(Collectors.toSet());
    }

    public List<ProtectedColumn> columns() {
        return columns;
    }

    /** The change with a {@link WithheldValue} for each such value. One that is withheld already is not hashed again. */
    public Message.Envelope apply(Message.Envelope change, ConnectorSettings settings) {
        return change.withValues(new Pass(change, settings)::over);
    }

    /** The work on one change. */
    private final class Pass {
        private final Message.Envelope change;
        private final ConnectorSettings settings;
        private final Set<String> declared;

        /** Protected columns that the row lacks. Any undeclared column may be one of them under a new name. */
        private final List<ProtectedColumn> missing = new ArrayList<>(columns);

        private final Set<String> secrets = new HashSet<>();

        Pass(Message.Envelope change, ConnectorSettings settings) {
            this.change = change;
            this.settings = settings;
            declared = table.versions().size() == 1 || fitsNewest() ? declaredNow : declaredEver;
            change.row().forEach((name, value) -> {
                ProtectedColumn column = byFieldName.get(Words.lower(name));
                if (column != null) {
                    missing.removeIf(column::equals);
                    if (value != null && value.toString().length() >= SHORTEST_COPY) {
                        secrets.add(value.toString());
                    }
                }
            });
        }

        private boolean fitsNewest() {
            Long since = table.contract().heading().sinceMicros();
            return (since == null || change.eventMicros() >= since)
                    && table.contract().columns().stream()
                            .allMatch(column -> FieldNames.find(change.row(), column.sourceName()) != null);
        }

        Fields over(Map<String, @Nullable Object> fields) {
            Fields result = new Fields();
            fields.forEach((name, value) -> {
                WithheldValue withheld = value == null ? null : withhold(name, value);
                result.put(name, withheld == null ? value : withheld.toJson());
            });
            return result;
        }

        /** Null for a value that may stay. */
        private @Nullable WithheldValue withhold(String name, Object value) {
            ProtectedColumn column = byFieldName.get(Words.lower(name));
            WithheldValue earlier = WithheldValue.read(value);
            if (earlier != null) {
                return earlier.as(column == null ? WithheldValue.Treatment.UNDECLARED : column.treatment());
            }
            if (settings.isUnavailable(value)) {
                return null;
            }
            Function<ColumnType, String> reading =
                    type -> ContractValidator.canonical(type, name, value, change, settings);
            if (column != null) {
                return column.withhold(reading);
            }
            if (declared.contains(Words.lower(name))
                    || !(dropsUndeclared || !missing.isEmpty() || secrets.contains(value.toString()))) {
                return null;
            }
            // Read as each missing column, so that a version which declares the rename finds the hash and the verdict.
            return missing.stream()
                    .map(candidate -> candidate.withhold(reading))
                    .reduce(WithheldValue.NOTHING, WithheldValue::and);
        }
    }
}
