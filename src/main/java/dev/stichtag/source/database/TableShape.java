package dev.stichtag.source.database;

import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.TypeNames;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A table as the source's catalog describes it.
 *
 * @param schema in MySQL, the database
 * @param primaryKey in key order; empty if there is none
 * @param indexedColumns those that lead an index over all rows
 * @param inherited whether other tables inherit from it in PostgreSQL, and so show their rows in it. Partitions do not count
 */
public record TableShape(
        String schema,
        String name,
        List<Field> columns,
        List<String> primaryKey,
        Set<String> indexedColumns,
        boolean inherited) {

    /**
     * A column at the source.
     *
     * @param type the full SQL type. A domain is given as the type beneath it
     * @param contractType that type as a contract spells it: without a schema, and an enum with its labels
     * @param collation how its texts compare. In PostgreSQL, only the ICU locale of a nondeterministic one
     * @param generated whether it is computed from other columns. PostgreSQL's log leaves such a column out
     */
    public record Field(
            String name,
            String type,
            String contractType,
            @Nullable String collation,
            Dialect dialect,
            boolean nullable,
            boolean generated) {

        public Field {
            // As a contract's are, since each is looked up in every row.
            name = name.intern();
        }

        /** A type that we do not know, such as an enum, is text. */
        public ColumnType columnType() {
            return Objects.requireNonNullElse(TypeNames.physical(contractType, dialect), ColumnType.TEXT);
        }

        /** The first word of the type. */
        String typeWord() {
            return TypeNames.firstWord(contractType);
        }
    }

    /** One column of an index over all rows. */
    record IndexPart(String column, boolean primary, boolean leads) {}

    /** @param indexed with the parts of each index in their order */
    static TableShape of(Engine.Name name, List<Field> columns, List<IndexPart> indexed, boolean inherited) {
        return new TableShape(
                name.schema(),
                name.table(),
                columns,
                indexed.stream()
                        .filter(IndexPart::primary)
                        .map(IndexPart::column)
                        .toList(),
                indexed.stream().filter(IndexPart::leads).map(IndexPart::column).collect(Collectors.toSet()),
                inherited);
    }

    public String physicalName() {
        return schema + "." + name;
    }

    /** Finds a column in any letter case. */
    public @Nullable Field column(String columnName) {
        return Spelling.lookUp(columns.stream().collect(Collectors.toMap(Field::name, field -> field)), columnName);
    }

    /** @throws SourceFailure if there is no such column */
    public Field require(String columnName) {
        Field field = column(columnName);
        if (field == null) {
            throw new SourceFailure("The table " + physicalName() + " has no column " + columnName + ". "
                    + Spelling.suggest(
                            columnName, columns.stream().map(Field::name).toList()));
        }
        return field;
    }
}
