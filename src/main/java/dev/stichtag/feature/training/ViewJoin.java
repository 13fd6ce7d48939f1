package dev.stichtag.feature.training;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.RequestValidator;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.KnownEntities;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.files.Field;
import dev.stichtag.files.FileRow;
import dev.stichtag.files.TableReader;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.UserError;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One view's part in a training set: its features, and the label columns that name its entity. Outcomes that look equally far ahead are a part of their own. */
record ViewJoin(
        ServedView view,
        List<TypedFeature> features,
        Dependencies dependencies,
        RequestValidator asked,
        KnownEntities entities,
        List<Integer> entityColumns,
        DecimalForm decimals) {
    /** Is equal for what is read at the same instant. */
    static List<Object> instantOf(TypedFeature typed) {
        return typed.feature().isOutcome()
                ? List.of(
                        requireNonNull(typed.feature().window()),
                        typed.feature().zone())
                : List.of();
    }

    boolean looksAhead() {
        return features.get(0).feature().isOutcome();
    }

    /** Null if the label leaves a part of the entity empty. */
    @Nullable
    String entity(TableReader reader, FileRow line, RequestInputs inputs) {
        String entity = key(reader, line, entityColumns, view.entityColumns());
        try {
            if (entity != null) {
                asked.check(entity, inputs);
            }
            return entity;
        } catch (UserError e) {
            throw inLabel(line, e);
        }
    }

    /** The text of a key or an entity whose parts are in these label columns, or null if one is empty. */
    static @Nullable String key(TableReader reader, FileRow line, List<Integer> labelColumns, List<Column> columns) {
        List<String> parts = new ArrayList<>();
        for (int column : labelColumns) {
            String cell = line.cells().get(column);
            if (cell == null || cell.isBlank()) {
                return null;
            }
            ColumnType type = columns.get(parts.size()).type();
            if (type.kind() != ColumnType.Kind.FLOAT) {
                reader.requireAllDigits(line, column, type.isNumber());
            }
            parts.add(reader.value(line, column, type));
        }
        try {
            return Contract.keyOf(columns, parts);
        } catch (UserError e) {
            throw inLabel(line, e);
        }
    }

    static UserError inLabel(FileRow line, UserError refusal) {
        return UserError.invalid(
                "invalid_labels", refusal.expected() + " in " + line.place(), refusal.found(), refusal.next());
    }

    List<Field> fields() {
        return features.stream()
                .map(feature -> Field.of(view.name() + "__" + feature.name(), decimals.type(feature)))
                .toList();
    }
}
