package dev.stichtag.project.contract;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One version of one table's contract. */
public final class Contract {
    private final Heading heading;
    private final List<Column> columns;
    private final List<Column> key;
    private final List<Column> nonKey;
    private final List<ForeignKey> foreignKeys;
    private final Map<String, Column> byName = new LinkedHashMap<>();
    private final Map<String, Integer> indexes = new HashMap<>();

    /**
     * What a contract says of its table as a whole.
     *
     * @param sinceMicros the event time from which this version, and no earlier one, admits changes
     * @param revision of the meaning with which its file is read
     */
    public record Heading(
            String source,
            Dialect dialect,
            String table,
            String physicalName,
            VersionNumber version,
            @Nullable Long sinceMicros,
            FileLine place,
            int revision) {}

    Contract(Heading heading, List<Column> columns, List<Column> key, List<ForeignKey> foreignKeys) {
        this.foreignKeys = foreignKeys;
        this.heading = heading;
        this.columns = List.copyOf(columns);
        this.key = List.copyOf(key);
        nonKey = columns.stream().filter(column -> !key.contains(column)).toList();
        for (Column column : columns) {
            indexes.put(column.name(), byName.size());
            byName.put(column.name(), column);
        }
    }

    public Heading heading() {
        return heading;
    }

    public String table() {
        return heading.table();
    }

    public VersionNumber version() {
        return heading.version();
    }

    public List<Column> columns() {
        return columns;
    }

    public List<Column> key() {
        return key;
    }

    public List<ForeignKey> foreignKeys() {
        return foreignKeys;
    }

    List<Column> nonKey() {
        return nonKey;
    }

    /** Finds a column in any letter case. */
    public @Nullable Column column(String name) {
        return Spelling.lookUp(byName, name);
    }

    /** The column that a node must name. Null if that has a mistake. */
    public @Nullable Column column(Yaml node, String example) {
        return node.lookUp(byName, node.required(example), table() + " has no column ");
    }

    public Set<String> columnNames() {
        return byName.keySet();
    }

    public int indexOf(String columnName) {
        return requireNonNull(indexes.get(columnName), columnName);
    }

    /** The {@link #indexOf} each, by its name. */
    public int[] indexesOf(List<Column> some) {
        return some.stream().map(Column::name).mapToInt(this::indexOf).toArray();
    }

    /** Whether every row has the key that it has in an earlier version, in the same spelling. */
    public boolean keepsKeyOf(Contract earlier) {
        return key.size() == earlier.key.size()
                && IntStream.range(0, key.size()).allMatch(i -> isSameKeyPart(earlier.key.get(i), key.get(i)));
    }

    private static boolean isSameKeyPart(Column earlier, Column later) {
        ColumnType.Kind from = earlier.type().kind();
        ColumnType.Kind to = later.type().kind();
        Set<ColumnType.Kind> spelledAlike =
                Set.of(ColumnType.Kind.INTEGER, ColumnType.Kind.DECIMAL, ColumnType.Kind.TEXT, ColumnType.Kind.UUID);
        return earlier.identity().equals(later.identity())
                && (from == to || (spelledAlike.contains(from) && spelledAlike.contains(to)));
    }

    /** Changes whenever the contract would admit or read anything differently, and not with its comments or layout. */
    public String fingerprint() {
        List<Object> parts = new ArrayList<>(List.of(
                heading.physicalName(),
                String.valueOf(heading.sinceMicros()),
                key.stream().map(Column::name).toList()));
        columns.stream()
                .sorted(Comparator.comparing(Column::name))
                .forEach(column -> parts.add(List.of(
                        column.name(),
                        column.sourceName(),
                        column.slot(),
                        column.type().toString(),
                        column.required(),
                        column.rules().stream().map(Rule::text).sorted().toList(),
                        column.conversion() == null
                                ? ""
                                : column.conversion().factor() + " "
                                        + column.conversion().replacements())));
        return Digest.hex(Json.write(parts));
    }

    /** Reads the parts of a key or an entity as a user spelled them, and returns its text. */
    public static String keyOf(List<Column> columns, List<String> parts) {
        if (parts.size() != columns.size()) {
            throw UserError.invalid(
                    "invalid_key",
                    "one value for each of "
                            + columns.stream().map(Column::name).toList(),
                    parts.size() + " values",
                    "Join the parts with commas, and write a comma inside a part as %2C.");
        }
        List<String> canonical = new ArrayList<>();
        for (int i = 0; i < parts.size(); i++) {
            Column column = columns.get(i);
            try {
                canonical.add(Values.keyPart(column.type(), Values.parse(column.type(), parts.get(i))));
            } catch (BadValue e) {
                throw UserError.invalid(
                        "invalid_key",
                        "a value of type " + column.type() + " for " + column.name(),
                        UserError.quote(parts.get(i)) + ", which " + e.reason(),
                        "Correct the value.");
            }
        }
        return Keys.join(canonical);
    }

    /** The key of a row in history, which holds a {@code char(n)} with its padding. */
    public String rowKey(List<String> parts) {
        List<String> spelled = Keys.split(keyOf(key, parts));
        return Keys.join(IntStream.range(0, key.size())
                .mapToObj(i -> key.get(i).comparison().padded(spelled.get(i)))
                .toList());
    }
}
