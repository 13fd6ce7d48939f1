package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.expression.Term;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Roles;
import dev.stichtag.project.view.View;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.SqlQuoting;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An expression over a row, and where it finds its inputs there. */
record RowExpression(CompiledExpression compiled, List<Function<JoinedRow, @Nullable String>> readers) {
    private record Source(Input input, Function<JoinedRow, @Nullable String> reader) {}

    /** @param sql reads nothing that the expression does not */
    static RowExpression of(Compiler compiler, View view, Expression expression, String sql, ColumnType type) {
        List<Source> sources = new ArrayList<>(List.of(
                new Source(
                        new Input(SqlQuoting.identifier(Expression.OP), ColumnType.TEXT),
                        row -> requireNonNull(row.own()).op()),
                new Source(
                        new Input(SqlQuoting.identifier(Roles.COLUMN), ColumnType.TEXT),
                        row -> requireNonNull(row.own()).lastValue(Roles.COLUMN)),
                new Source(
                        new Input(SqlQuoting.identifier(Expression.SUPERSEDED), ColumnType.BOOLEAN),
                        row -> Boolean.toString(requireNonNull(row.own()).superseded()))));
        for (String name : expression.columns()) {
            Column column = requireNonNull(view.table().contract().column(name));
            sources.add(source(new ColumnReference(null, column)));
            sources.add(new Source(
                    new Input(SqlQuoting.identifier(Expression.BEFORE + name), column.type()),
                    row -> requireNonNull(row.own()).valueBefore(name)));
        }
        expression.lookedUp().forEach(column -> sources.add(source(column)));
        sources.removeIf(source -> expression.terms().stream()
                .noneMatch(term -> term instanceof Term.Input && term.sql().equals(source.input.sqlName())));
        return new RowExpression(
                compiler.compile(sql, sources.stream().map(Source::input).toList(), type),
                sources.stream().map(Source::reader).toList());
    }

    private static Source source(ColumnReference column) {
        return new Source(new Input(column.sqlName(), column.type()), row -> row.value(column));
    }

    @Nullable
    Object evaluate(JoinedRow row, Fetcher fetcher) {
        return fetcher.evaluate(compiled, index -> readers.get(index).apply(row));
    }
}
