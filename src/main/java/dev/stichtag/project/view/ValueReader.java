package dev.stichtag.project.view;

import dev.stichtag.project.expression.BadExpression;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.expression.ExpressionRewriter;
import dev.stichtag.project.expression.Token;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.Words;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a feature's {@code value}: an aggregate with its arguments, or an expression alone. */
record ValueReader(ExpressionRewriter.Scope scope, FileLine place) {
    private static final BigDecimal LONGEST_LIST = BigDecimal.valueOf(1000);

    /** Null if it has a mistake. */
    static Feature.@Nullable Value read(Yaml node, ExpressionRewriter.Scope scope) {
        String text = node.required("sum(amount)");
        try {
            return text == null ? null : new ValueReader(scope, node.place()).value(Token.split(text));
        } catch (BadExpression e) {
            e.reportAt(node);
            return null;
        }
    }

    private Feature.Value value(List<Token> tokens) {
        Aggregate aggregate = isOneCall(tokens) ? Aggregate.named(tokens.get(0).word()) : null;
        if (aggregate == null) {
            return new Feature.Value(Aggregate.ROW, expression(tokens));
        }
        List<Token> inner = tokens.subList(2, tokens.size() - 1);
        if (aggregate == Aggregate.SECONDS && !inner.isEmpty()) {
            throw new BadExpression("seconds() takes nothing", "Put the condition under 'where'.");
        }
        if (aggregate == Aggregate.SECONDS
                || (aggregate == Aggregate.COUNT
                        && inner.size() == 1
                        && inner.get(0).is("*"))) {
            return new Feature.Value(aggregate, null);
        }
        if (!inner.isEmpty() && inner.get(0).is("distinct")) {
            if (aggregate != Aggregate.COUNT) {
                throw new BadExpression("Only count takes distinct", "Remove 'distinct'.");
            }
            return new Feature.Value(Aggregate.COUNT_DISTINCT, expression(inner.subList(1, inner.size())));
        }
        int comma = comma(inner);
        List<Token> first = inner.subList(0, comma);
        List<Token> second = inner.subList(Math.min(comma + 1, inner.size()), inner.size());
        BigDecimal number = second.size() == 1 && second.get(0).kind() == Token.Kind.NUMBER
                ? new BigDecimal(second.get(0).text()).stripTrailingZeros()
                : null;
        if (aggregate == Aggregate.MAX_BY || aggregate == Aggregate.MIN_BY) {
            if (second.isEmpty()) {
                throw new BadExpression(
                        Words.of(aggregate) + " needs a value and what to choose its row by",
                        "Write it like max_by(counterparty, amount).");
            }
            return new Feature.Value(aggregate, expression(first), null, expression(second));
        }
        if (aggregate == Aggregate.PERCENTILE) {
            if (number == null || number.compareTo(BigDecimal.ONE) > 0) {
                throw new BadExpression(
                        "A percentile needs a fraction from 0 to 1", "Write it like percentile(amount, 0.95).");
            }
            return new Feature.Value(aggregate, expression(first), number, null);
        }
        if (aggregate == Aggregate.TOP || (aggregate == Aggregate.LAST && comma < inner.size())) {
            if (number == null || number.scale() > 0 || number.signum() == 0 || number.compareTo(LONGEST_LIST) > 0) {
                throw new BadExpression(
                        "A list needs a length from 1 to " + LONGEST_LIST,
                        "Write it like " + Words.of(aggregate) + "(amount, 5).");
            }
            return new Feature.Value(
                    aggregate == Aggregate.TOP ? aggregate : Aggregate.LAST_N, expression(first), number, null);
        }
        return new Feature.Value(aggregate, expression(inner));
    }

    private Expression expression(List<Token> tokens) {
        return ExpressionRewriter.rewrite(tokens, scope, place);
    }

    /** The place of the first one outside all brackets, or the end. */
    private static int comma(List<Token> tokens) {
        int at = 0;
        for (int depth = 0; at < tokens.size() && (depth > 0 || !tokens.get(at).is(",")); at++) {
            depth += tokens.get(at).nesting();
        }
        return at;
    }

    private static boolean isOneCall(List<Token> tokens) {
        if (tokens.size() < 3 || !tokens.get(1).is("(")) {
            return false;
        }
        int depth = 0;
        for (int i = 1; i < tokens.size(); i++) {
            depth += tokens.get(i).nesting();
            if (depth == 0) {
                return i == tokens.size() - 1;
            }
        }
        return false;
    }
}
