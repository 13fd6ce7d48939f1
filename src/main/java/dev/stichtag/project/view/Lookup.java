package dev.stichtag.project.view;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.contract.TextComparison;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** For each row of a view's table, the one row of another table that a key names. */
public final class Lookup {

    private final String name;
    private final int index;
    private final Table table;
    private final List<Part> key;
    private final @Nullable At at;
    private final @Nullable Latest latest;

    /**
     * One part of the key: a column, or else a constant as canonical text.
     *
     * @param comparison how it compares with the column of the other table
     */
    public record Part(
            @Nullable ColumnReference column, @Nullable String constant, TextComparison comparison) {}

    /**
     * The column as of whose time the row is looked up.
     *
     * @param zone in which a time without one is read
     */
    public record At(ColumnReference column, ZoneId zone) {}

    /**
     * The part of the key that is not matched exactly: the greatest value up to a bound is taken.
     *
     * @param zone in which a time without one meets an instant
     */
    public record Latest(Column target, ColumnReference bound, ZoneId zone) {}

    Lookup(String name, int index, Table table, List<Part> key, @Nullable At at, @Nullable Latest latest) {
        this.latest = latest;
        this.name = name;
        this.index = index;
        this.table = table;
        this.key = key;
        this.at = at;
    }

    public String name() {
        return name;
    }

    /** Its place in its view. It reads only lookups that stand before it. */
    public int index() {
        return index;
    }

    public Table table() {
        return table;
    }

    public @Nullable Latest latest() {
        return latest;
    }

    /** The columns of its table that {@link #key} matches. */
    public List<Column> targets() {
        return targets(table.contract(), latest);
    }

    static List<Column> targets(Contract table, @Nullable Latest latest) {
        return table.key().stream()
                .filter(column -> latest == null || !column.equals(latest.target))
                .toList();
    }

    /** In the order of the table's key. */
    public List<Part> key() {
        return key;
    }

    /** By which each part is matched. */
    public List<ComparisonKey> comparisonKeys() {
        return key.stream().map(part -> part.comparison.key()).toList();
    }

    /** Null if the row is that of the instant asked about. */
    public @Nullable At at() {
        return at;
    }

    List<ColumnReference> keyColumns() {
        return key.stream().map(Part::column).filter(Objects::nonNull).toList();
    }

    /** The columns that decide which row it finds. */
    public List<ColumnReference> references() {
        List<ColumnReference> columns = new ArrayList<>(keyColumns());
        Stream.ofNullable(at).map(At::column).forEach(columns::add);
        if (latest != null) {
            columns.addAll(List.of(latest.bound, new ColumnReference(this, latest.target)));
        }
        return columns;
    }

    /** Whether its key is made of one row's columns alone, so that this row can be found from the key. */
    boolean isReversible() {
        List<ColumnReference> columns = keyColumns();
        return latest == null
                && columns.size() == key.size()
                && columns.stream().map(ColumnReference::lookup).distinct().count() == 1;
    }

    String identity() {
        return Digest.hex(Json.write(List.of(
                table.name(),
                key.stream()
                        .map(part -> part.column == null ? "=" + part.constant : part.column.identity())
                        .toList(),
                (at == null ? "" : at.column.identity() + " " + at.zone.getId())
                        + (latest == null ? "" : " up to " + latest.bound.identity() + " " + latest.zone.getId()))));
    }

    /** Whether equal values of the two types have the same text in a key. */
    public static boolean areSpelledAlike(ColumnType one, ColumnType other) {
        Set<ColumnType.Kind> exact = Set.of(ColumnType.Kind.INTEGER, ColumnType.Kind.DECIMAL);
        return (exact.contains(one.kind()) && exact.contains(other.kind()))
                || (one.kind() == ColumnType.Kind.FLOAT ? one.equals(other) : one.kind() == other.kind());
    }
}
