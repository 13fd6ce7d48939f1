package dev.stichtag.cli.scaffold;

import dev.stichtag.cli.scaffold.Difference.Kind;
import dev.stichtag.project.contract.Collations;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.Rule;
import dev.stichtag.project.contract.TextComparison;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.source.debezium.UnsentTypes;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Micros;
import dev.stichtag.value.TypeNames;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/** Finds every difference between one table's contract and its next version, or the table at its source. */
final class ContractComparison {
    private final Contract contract;
    private final ConnectorSettings wire;
    private final List<Difference> found = new ArrayList<>();

    private ContractComparison(Contract contract, ConnectorSettings wire) {
        this.contract = contract;
        this.wire = wire;
    }

    /** A difference is compatible if the next version admits all that this one did, and every view stays as it is. */
    static List<Difference> ofVersions(Contract older, Contract newer, ConnectorSettings wire) {
        ContractComparison comparison = new ContractComparison(older, wire);
        comparison.headings(newer);
        for (Column column : older.columns()) {
            newer.columns().stream()
                    .filter(next ->
                            next.previous() != null && next.previous().name().equals(column.name()))
                    .findFirst()
                    .ifPresentOrElse(
                            next -> comparison.columns(column, next),
                            () -> comparison.add(
                                    column,
                                    column,
                                    Kind.COLUMN_REMOVED,
                                    true,
                                    "is removed. If it is renamed, say so with 'renamedFrom'"));
        }
        newer.columns().stream()
                .filter(column -> column.previous() == null)
                .forEach(column ->
                        comparison.add(column, column, Kind.COLUMN_ADDED, false, "is added, as " + column.type()));
        return comparison.found;
    }

    /** A difference is compatible if nothing that the source can send breaks the contract for the whole table. */
    static List<Difference> withSource(Contract contract, SourceSchema survey, ConnectorSettings wire) {
        String physicalName = contract.heading().physicalName();
        TableSchema source = survey.table(physicalName);
        if (source == null) {
            return List.of(Difference.ofTable(
                    contract.table(),
                    Kind.TABLE_REMOVED,
                    true,
                    "is not at the source as " + physicalName + ", or this user may not see it"));
        }
        ContractComparison comparison = new ContractComparison(contract, wire);
        List<String> key = contract.key().stream()
                .map(column -> Words.lower(column.sourceName()))
                .toList();
        if (!source.key().isEmpty()
                && wire.get("message.key.columns", "").isEmpty()
                && !Set.copyOf(key)
                        .equals(source.key().stream().map(Words::lower).collect(Collectors.toSet()))) {
            comparison.add(
                    Kind.KEY_CHANGED,
                    true,
                    "has the key " + source.key() + " at the source, and " + key + " in the contract");
        }
        List<TableSchema.Field> undeclared = new ArrayList<>(source.fields());
        for (Column column : contract.columns()) {
            TableSchema.Field field = source.field(column.sourceName());
            if (field == null) {
                comparison.add(column, column, Kind.COLUMN_REMOVED, true, "is gone or renamed at the source");
            } else {
                undeclared.remove(field);
                comparison.columns(column, field);
                TextComparison declared =
                        Collations.of(column.type(), field.sqlType(), field.collation(), wire.dialect());
                // Records tell an enum's labels, and no collation.
                comparison.compared(
                        column,
                        column,
                        source.replication() == null ? column.comparison().withLabels(declared.labels()) : declared);
            }
        }
        undeclared.removeIf(field -> !UnsentTypes.isSent(field.sqlType(), wire.dialect()));
        undeclared.forEach(field -> comparison.found.add(new Difference(
                contract.table(),
                field.name(),
                Set.of(),
                Kind.COLUMN_ADDED,
                false,
                "is at the source as " + field.sqlType() + ", and not in the contract")));
        return comparison.found;
    }

    private void headings(Contract newer) {
        if (!newer.heading().physicalName().equals(contract.heading().physicalName())) {
            add(
                    Kind.TABLE_MOVED,
                    true,
                    "moves from " + contract.heading().physicalName() + " to "
                            + newer.heading().physicalName());
        }
        if (!newer.keepsKeyOf(contract)) {
            add(
                    Kind.KEY_CHANGED,
                    true,
                    "changes its key from " + key(contract) + " to " + key(newer)
                            + ". History hangs on the key, so the table needs a new 'name'");
        }
        Long since = newer.heading().sinceMicros();
        if (!Objects.equals(since, contract.heading().sinceMicros())) {
            add(
                    Kind.SINCE_CHANGED,
                    false,
                    since == null ? "no longer has 'since'" : "takes its new version from " + Micros.text(since));
        }
    }

    private static List<String> key(Contract contract) {
        return contract.key().stream()
                .map(column -> column.name() + " " + column.type())
                .toList();
    }

    private void columns(Column older, Column newer) {
        if (!older.name().equalsIgnoreCase(newer.name())) {
            add(
                    older,
                    newer,
                    Kind.COLUMN_RENAMED,
                    true,
                    "is renamed to " + newer.name() + ", and views must use that name");
        } else if (!older.sourceName().equalsIgnoreCase(newer.sourceName())) {
            add(
                    older,
                    newer,
                    Kind.COLUMN_RENAMED,
                    true,
                    "is renamed to " + newer.sourceName() + " at the source. Views stay as they are");
        }
        if (newer.conversion() != null) {
            add(older, newer, Kind.COLUMN_CONVERTED, true, "is converted, so its values mean something else");
        }
        if (!older.type().equals(newer.type())) {
            boolean wider = Widening.holds(newer.type(), older.type());
            retyped(
                    older,
                    newer,
                    newer.type(),
                    wider,
                    (wider ? "widens from " : "changes from ") + older.type() + " to " + newer.type());
        }
        compared(older, newer, newer.comparison());
        if (older.required() != newer.required()) {
            add(
                    older,
                    newer,
                    newer.required() ? Kind.RULE_TIGHTENED : Kind.RULE_RELAXED,
                    newer.required(),
                    newer.required() ? "must no longer be null" : "may now be null");
        }
        boolean comparable = older.type().kind() == newer.type().kind()
                || (older.type().isNumber() && newer.type().isNumber());
        BiPredicate<Column, Rule> ensures = (column, rule) -> column.rules().stream()
                .anyMatch(own -> comparable ? own.implies(rule) : own.text().equals(rule.text()));
        for (Rule rule : newer.rules()) {
            if (!ensures.test(older, rule)) {
                add(older, newer, Kind.RULE_TIGHTENED, true, "must now be " + rule.text());
            }
        }
        for (Rule rule : older.rules()) {
            if (!ensures.test(newer, rule)) {
                add(older, newer, Kind.RULE_RELAXED, false, "need no longer be " + rule.text());
            }
        }
    }

    private void columns(Column column, TableSchema.Field field) {
        // For a type that we do not know, such as an enum, the contract's logicalType is all there is.
        ColumnType type = TypeNames.physical(field.sqlType(), wire.dialect());
        boolean flag = column.type().equals(ColumnType.BOOLEAN)
                && Words.lower(field.sqlType()).startsWith("tinyint");
        if (type != null && !flag && !type.equals(column.type())) {
            boolean fits = Widening.holds(column.type(), type);
            retyped(
                    column,
                    column,
                    type,
                    fits,
                    "is " + field.sqlType() + " at the source, which the contract's " + column.type()
                            + (fits ? " can hold" : " cannot hold"));
        }
        if (column.required() && field.nullable()) {
            add(
                    column,
                    column,
                    Kind.RULE_RELAXED,
                    false,
                    "may be null at the source and not in the contract. Such a change would be quarantined alone");
        }
    }

    /** A label that is gone, or another order of labels, changes what features mean. So does another collation. */
    private void compared(Column older, Column newer, TextComparison now) {
        TextComparison before = older.comparison();
        List<String> kept =
                now.labels().stream().filter(before.labels()::contains).toList();
        if (!now.labels().isEmpty() && !now.labels().equals(before.labels())) {
            boolean breaking = !kept.equals(before.labels());
            add(
                    older,
                    newer,
                    Kind.LABELS_CHANGED,
                    breaking,
                    "has the labels " + Words.printable(now.labels().toString())
                            + (before.labels().isEmpty()
                                    ? ", which the contract lacked"
                                    : " in place of "
                                            + Words.printable(before.labels().toString())));
        }
        if (!now.key().equals(before.key())
                && older.type().kind() == newer.type().kind()) {
            add(
                    older,
                    newer,
                    Kind.COLLATION_CHANGED,
                    true,
                    "takes other texts for equal"
                            + (now.collation().isEmpty() ? "" : ", under " + Words.printable(now.collation())));
        }
    }

    private void retyped(Column older, Column newer, ColumnType type, boolean fits, String detail) {
        if (!Widening.isInvisible(older.type(), type, wire)) {
            add(older, newer, Kind.COLUMN_RETYPED, !fits, detail);
            return;
        }
        boolean schemaless = wire.get("value.converter.schemas.enable", "").equalsIgnoreCase("false");
        add(
                older,
                newer,
                Kind.COLUMN_RETYPED,
                !fits || schemaless,
                detail + (schemaless ? ". The records have no schemas, so they do" : ". Records without schemas would")
                        + " not show the new scale: deploy a version with 'since' before the migration");
    }

    private void add(Kind kind, boolean breaking, String detail) {
        found.add(Difference.ofTable(contract.table(), kind, breaking, detail));
    }

    private void add(Column older, Column newer, Kind kind, boolean breaking, String detail) {
        found.add(new Difference(
                contract.table(),
                older.name(),
                Set.copyOf(List.of(older.name(), newer.name())),
                kind,
                breaking,
                detail));
    }
}
