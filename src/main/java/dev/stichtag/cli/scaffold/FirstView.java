package dev.stichtag.cli.scaffold;

import static dev.stichtag.cli.scaffold.YamlText.scalar;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Json;
import dev.stichtag.value.SqlQuoting;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A view for a new project to start from, on the table that looks most like a ledger. */
record FirstView(String name, String text) {
    private static final String PLAIN = "[A-Za-z_]\\w{0,62}";
    private static final int MOST_SUMS = 3;

    /** Null if no table has a column that can name an entity. */
    static @Nullable FirstView of(List<Contract> contracts) {
        return contracts.stream()
                .filter(contract -> entity(contract).stream()
                        .noneMatch(column -> column.type().isComposite()))
                .max(Comparator.comparingInt(contract -> (amounts(contract).isEmpty() ? 0 : 2)
                        + (entity(contract).equals(contract.key()) ? 0 : 1)))
                .map(FirstView::of)
                .orElse(null);
    }

    private static FirstView of(Contract contract) {
        StringBuilder text = new StringBuilder("""
                # A view to start from. Edit it, add others beside it, and run 'stichtag check'.
                table: %s
                entity: [%s]
                features:
                  row_count: count(*)
                """.formatted(
                scalar(contract.table()),
                entity(contract).stream()
                        .map(column -> column.name().contains(",") ? Json.write(column.name()) : scalar(column.name()))
                        .collect(Collectors.joining(", "))));
        for (Column amount : amounts(contract)) {
            text.append("  total_" + amount.name() + ": sum(" + SqlQuoting.identifier(amount.name()) + ")\n");
        }
        return new FirstView(contract.table().matches(PLAIN) ? contract.table() : "first", text.toString());
    }

    /** The first column that seems to refer to another table, or else the key. */
    private static List<Column> entity(Contract contract) {
        return contract.columns().stream()
                .filter(column ->
                        column.name().matches("(?i).+_id") && !column.type().isComposite())
                .map(List::of)
                .filter(columns -> !columns.equals(contract.key()))
                .findFirst()
                .orElse(contract.key());
    }

    private static List<Column> amounts(Contract contract) {
        return contract.columns().stream()
                .filter(column -> column.type().kind() == ColumnType.Kind.DECIMAL
                        && column.name().matches(PLAIN)
                        && !column.name().matches("(?i)(.+_)?id"))
                .limit(MOST_SUMS)
                .toList();
    }
}
