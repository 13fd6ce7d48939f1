package dev.stichtag.feature.training;

import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.files.FileRow;
import dev.stichtag.files.TableReader;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The label columns that hold request values, and the keys of rows to leave out. */
final class RequestColumns {

    private final Map<Dependencies.RequestValue, Integer> request = new LinkedHashMap<>();
    private final Map<StoredTable, List<Integer>> exclude = new LinkedHashMap<>();

    RequestColumns(TrainingSetSpec spec, List<ViewJoin> joins, TableReader labels) {
        Set<String> declared = new TreeSet<>();
        for (ViewJoin join : joins) {
            declared.addAll(join.view().requestNames());
            join.dependencies().request().forEach(value -> request.put(value, column(spec, value.name(), labels)));
        }
        for (String name : spec.request().keySet()) {
            if (!declared.contains(Words.lower(name))) {
                throw UserError.invalid(
                        "unknown_request_value",
                        "a request value of the chosen views",
                        UserError.quote(name),
                        Spelling.suggest(name, declared));
            }
        }
        spec.exclude().keySet().forEach(name -> exclude(spec, name, joins, labels));
    }

    private static int column(TrainingSetSpec spec, String value, TableReader labels) {
        String name = spec.requestColumn(value);
        if (!labels.has(name)) {
            throw UserError.invalid(
                    "invalid_labels",
                    "a label column " + UserError.quote(name) + " for the request value " + value,
                    labels.describeColumns(),
                    "Say which one it is, as in --request " + value + "=<column>.");
        }
        return labels.column(name);
    }

    /** Excluding from a table that nothing aggregates is a mistake, and would leave each label in its own features. */
    private void exclude(TrainingSetSpec spec, String name, List<ViewJoin> joins, TableReader labels) {
        Map<String, StoredTable> known = new TreeMap<>();
        joins.stream()
                .flatMap(join -> join.dependencies().counted().stream())
                .forEach(table -> names(table).forEach(each -> known.put(each, table)));
        StoredTable table = Spelling.lookUp(known, name);
        if (table == null) {
            throw UserError.invalidParameter(
                    "a table whose rows the chosen features aggregate, or a column of its key",
                    UserError.quote(name),
                    Spelling.suggest(name, known.keySet()));
        }
        List<String> columns = names(table).stream()
                .map(each -> Spelling.lookUp(spec.exclude(), each))
                .filter(Objects::nonNull)
                .toList();
        if (columns.size() != table.contract().key().size()) {
            throw UserError.invalidParameter(
                    "one label column for each column of the key of " + table.name(),
                    Integer.toString(columns.size()),
                    "Give each as in --exclude " + names(table).get(0) + "=<column>.");
        }
        exclude.put(table, columns.stream().map(labels::column).toList());
    }

    /** The names for the parts of a table's key. That of a single part may be the table's alone. */
    private static List<String> names(StoredTable table) {
        List<Column> key = table.contract().key();
        return Stream.concat(
                        key.size() == 1 ? Stream.of(table.name()) : Stream.empty(),
                        key.stream().map(column -> table.name() + "." + column.name()))
                .toList();
    }

    RequestInputs read(TableReader reader, FileRow line) {
        if (request.isEmpty() && exclude.isEmpty()) {
            return RequestInputs.NOTHING;
        }
        RequestInputs inputs = new RequestInputs(new HashMap<>(), new HashMap<>());
        request.forEach((value, column) -> {
            inputs.request().put(Words.lower(value.name()), text(reader, line, column, value.type()));
            try {
                inputs.value(value);
            } catch (UserError e) {
                throw ViewJoin.inLabel(line, e);
            }
        });
        exclude.forEach((table, columns) -> {
            String key = ViewJoin.key(reader, line, columns, table.contract().key());
            if (key != null) {
                inputs.excluded().put(table.name(), table.contract().rowKey(Keys.split(key)));
            }
        });
        return inputs;
    }

    /** A request value as a client would send it. */
    private static String text(TableReader reader, FileRow line, int column, ColumnType type) {
        String cell = Objects.requireNonNullElse(line.cells().get(column), "");
        if (cell.isBlank() && type.kind() != ColumnType.Kind.TEXT) {
            return "";
        }
        if (type.kind() == ColumnType.Kind.INTEGER) {
            reader.requireAllDigits(line, column, true);
        }
        return reader.value(line, column, type);
    }
}
