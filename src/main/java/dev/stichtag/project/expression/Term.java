package dev.stichtag.project.expression;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.view.Operand;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.SqlQuoting;

/** One piece of a rewritten expression. */
public sealed interface Term {
    String sql();

    /** A word, a number or a sign. */
    record Word(String sql) implements Term {}

    record Type(String sql) implements Term {}

    record Text(String value) implements Term {
        @Override
        public String sql() {
            return SqlQuoting.literal(value);
        }
    }

    /** What the expression reads. */
    sealed interface Input extends Term {}

    record OfColumn(String sql, Column column) implements Input {}

    record OfOperand(String sql, Operand operand) implements Input {}

    /** {@link Expression#OP}, {@link Expression#SUPERSEDED} or the role. */
    record OfChange(String sql, ColumnType type) implements Input {}
}
