package dev.stichtag.project.view;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.expression.BadExpression;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The columns that a view may name: those of its table, and those of its lookups. With roles, also {@code role}. */
public record ViewColumns(Contract contract, Map<String, Lookup> lookups, List<String> roles) {

    /** Reads {@code column} or {@code lookup.column}. Null if the node is absent or has a mistake. */
    @Nullable
    ColumnReference read(Yaml node) {
        String text = node.text();
        if (text == null) {
            return null;
        }
        String[] parts = text.strip().split("\\.", 2);
        try {
            return parts.length == 1 || lookups.isEmpty() || contract.column(text.strip()) != null
                    ? new ColumnReference(null, column(contract, text.strip()))
                    : lookedUp(parts[0], parts[1]);
        } catch (BadExpression e) {
            e.reportAt(node);
            return null;
        }
    }

    public ColumnReference lookedUp(String lookupName, String columnName) {
        Lookup lookup = Spelling.lookUp(lookups, lookupName);
        if (lookup == null) {
            throw new BadExpression(
                    "No lookup " + UserError.quote(lookupName) + " is known here",
                    Spelling.suggest(lookupName, lookups.keySet()));
        }
        return new ColumnReference(lookup, column(lookup.table().contract(), columnName));
    }

    /** As {@link #read}, for a column that places a row in time. */
    @Nullable
    ColumnReference moment(Yaml node) {
        ColumnReference column = read(node);
        if (column != null && !column.type().isMoment()) {
            node.reject(
                    column.name() + " is " + column.type() + ", and cannot place a row in time",
                    Spelling.suggest(
                            "",
                            contract.columns().stream()
                                    .filter(other -> other.type().isMoment())
                                    .map(Column::name)
                                    .toList()));
            return null;
        }
        return column;
    }

    private static Column column(Contract contract, String name) {
        Column column = contract.column(name);
        if (column == null) {
            throw new BadExpression(
                    contract.table() + " has no column " + UserError.quote(name),
                    Spelling.suggest(name, contract.columnNames()));
        }
        return column;
    }
}
