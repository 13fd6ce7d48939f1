package dev.stichtag.feature.engine.expression;

import dev.stichtag.feature.engine.expression.Node.Type;
import dev.stichtag.project.expression.ComparisonSql;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Folding;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operators and functions that Java evaluates. Each refuses the types that it does not know to behave as PostgreSQL's. */
final class Operators {
    /** Far below where PostgreSQL overflows or rounds a product. */
    private static final int MOST_DIGITS = 500;

    private static final int EPOCH_SCALE = 6;

    private Operators() {}

    static Node binary(String operator, Node left, Node right) {
        if (Set.of("+", "-", "*", "/", "%").contains(operator)) {
            return arithmetic(operator.charAt(0), left, right);
        }
        IntPredicate holds = switch (operator) {
            case "=" -> order -> order == 0;
            case "<>" -> order -> order != 0;
            case "<" -> order -> order < 0;
            case "<=" -> order -> order <= 0;
            case ">" -> order -> order > 0;
            case ">=" -> order -> order >= 0;
            default -> throw LeftToStore.SIGNAL;
        };
        Comparator<Object> order = order(left.type(), right.type(), operator.equals("=") || operator.equals("<>"));
        return strict(Type.BOOLEAN, left, right, (one, other) -> holds.test(order.compare(one, other)));
    }

    /** The order of text is the store's, so Java only tells whether two are equal. */
    private static Comparator<Object> order(Type left, Type right, boolean forEquality) {
        LeftToStore.unless(left == right || (left.isInteger() && right.isInteger()));
        LeftToStore.unless(forEquality || left != Type.TEXT);
        return switch (left) {
            case INTEGER, BIGINT, DATE, TIMESTAMP, INSTANT -> (one, other) -> Long.compare(whole(one), whole(other));
            case NUMERIC -> (one, other) -> decimal(one).compareTo(decimal(other));
            case BOOLEAN -> (one, other) -> Boolean.compare((Boolean) one, (Boolean) other);
            case TEXT -> (one, other) -> one.equals(other) ? 0 : 1;
            case DIFFERENCE, OTHER -> throw LeftToStore.SIGNAL;
        };
    }

    private static Node arithmetic(char operator, Node left, Node right) {
        if (left.type().isInteger() && right.type().isInteger()) {
            Type type = left.type() == right.type() ? left.type() : Type.BIGINT;
            return strict(type, left, right, (one, other) -> inRange(type, whole(operator, whole(one), whole(other))));
        }
        LeftToStore.unless(left.type() == right.type());
        if (operator == '-' && (left.type() == Type.INSTANT || left.type() == Type.TIMESTAMP)) {
            return strict(Type.DIFFERENCE, left, right, (one, other) -> whole('-', whole(one), whole(other)));
        }
        LeftToStore.unless(left.type() == Type.NUMERIC);
        return strict(Type.NUMERIC, left, right, (one, other) -> decimal(operator, decimal(one), decimal(other)));
    }

    private static long whole(char operator, long left, long right) {
        try {
            return switch (operator) {
                case '+' -> Math.addExact(left, right);
                case '-' -> Math.subtractExact(left, right);
                case '*' -> Math.multiplyExact(left, right);
                case '/' -> right == -1 ? Math.negateExact(left) : left / right;
                default -> left % right;
            };
        } catch (ArithmeticException e) {
            throw LeftToStore.SIGNAL;
        }
    }

    private static BigDecimal decimal(char operator, BigDecimal left, BigDecimal right) {
        LeftToStore.unless(Math.max(left.precision() + left.scale(), right.precision() + right.scale()) <= MOST_DIGITS
                && (right.signum() != 0 || (operator != '/' && operator != '%')));
        return switch (operator) {
            case '+' -> left.add(right);
            case '-' -> left.subtract(right);
            case '*' -> left.multiply(right);
            case '/' -> Numerics.divide(left, right);
            default -> left.remainder(right).setScale(Math.max(left.scale(), right.scale()), RoundingMode.UNNECESSARY);
        };
    }

    static Node negated(Node value) {
        return value.type() == Type.NUMERIC
                ? strict(Type.NUMERIC, value, one -> decimal(one).negate())
                : arithmetic('-', new Node(Type.INTEGER, inputs -> 0L), value);
    }

    static Node cast(Node value, Type type) {
        if (value.type() == Type.TEXT && type == Type.TEXT) {
            return value;
        }
        if (value.type().isInteger() && type == Type.NUMERIC) {
            return strict(type, value, one -> BigDecimal.valueOf(whole(one)));
        }
        LeftToStore.unless(type.isInteger() && (value.type().isInteger() || value.type() == Type.NUMERIC));
        return strict(type, value, one -> {
            BigInteger rounded = one instanceof Long whole
                    ? BigInteger.valueOf(whole)
                    : decimal(one).setScale(0, RoundingMode.HALF_UP).toBigInteger();
            LeftToStore.unless(rounded.bitLength() < Long.SIZE);
            return inRange(type, rounded.longValue());
        });
    }

    static Node epoch(Node value) {
        LeftToStore.unless(
                value.type() == Type.INSTANT || value.type() == Type.TIMESTAMP || value.type() == Type.DIFFERENCE);
        return strict(Type.NUMERIC, value, one -> BigDecimal.valueOf(whole(one), EPOCH_SCALE));
    }

    /** {@code AND} is decided by the first false, and {@code OR} by the first true. */
    static Node junction(boolean deciding, List<Node> parts) {
        return new Node(Type.BOOLEAN, inputs -> {
            Boolean result = !deciding;
            for (Node part : parts) {
                Object value = part.evaluate(inputs);
                if (value == null) {
                    result = null;
                } else if (value.equals(deciding)) {
                    return deciding;
                }
            }
            return result;
        });
    }

    static Node not(Node value) {
        return strict(Type.BOOLEAN, value, one -> !(Boolean) one);
    }

    /** @param expected null, true or false */
    static Node is(Node value, @Nullable Boolean expected) {
        return new Node(Type.BOOLEAN, inputs -> Objects.equals(value.evaluate(inputs), expected));
    }

    static Node distinct(Node left, Node right) {
        Comparator<Object> order = Comparator.nullsFirst(order(left.type(), right.type(), true));
        return new Node(Type.BOOLEAN, inputs -> order.compare(left.evaluate(inputs), right.evaluate(inputs)) != 0);
    }

    /** @param results one more than the conditions */
    static Node choice(List<Node> conditions, List<Node> results) {
        return new Node(common(results), inputs -> {
            int chosen = 0;
            while (chosen < conditions.size()
                    && !Boolean.TRUE.equals(conditions.get(chosen).evaluate(inputs))) {
                chosen++;
            }
            return results.get(chosen).evaluate(inputs);
        });
    }

    static Node call(String name, List<Node> arguments) {
        Node first = arguments.get(0);
        Type type = first.type();
        return switch (name) {
            case "COALESCE" ->
                choice(
                        arguments.subList(0, arguments.size() - 1).stream()
                                .map(each -> not(is(each, null)))
                                .toList(),
                        arguments);
            case "NULLIF" ->
                choice(List.of(binary("=", first, arguments.get(1))), List.of(new Node(type, inputs -> null), first));
            case "GREATEST" -> extreme(arguments, order(common(arguments), type, false));
            case "LEAST" ->
                extreme(arguments, order(common(arguments), type, false).reversed());
            case "abs" ->
                choice(
                        List.of(binary(
                                "<",
                                first,
                                new Node(type, inputs -> type == Type.NUMERIC ? BigDecimal.ZERO : (Object) 0L))),
                        List.of(negated(first), first));
            case "round" -> {
                LeftToStore.unless(type == Type.NUMERIC);
                yield strict(
                        type,
                        first,
                        arguments.size() == 1 ? new Node(Type.INTEGER, inputs -> 0L) : arguments.get(1),
                        (value, places) -> {
                            LeftToStore.unless(whole(places) >= 0 && whole(places) <= MOST_DIGITS);
                            return decimal(value).setScale((int) whole(places), RoundingMode.HALF_UP);
                        });
            }
            default -> {
                LeftToStore.unless(type == Type.TEXT && arguments.size() == 1);
                UnaryOperator<String> key = name.equals("rtrim")
                        ? ComparisonKey::trim
                        : Stream.of(Folding.values())
                                .filter(folding -> folding.isOfText() && name.equals(ComparisonSql.function(folding)))
                                .findFirst()
                                .orElseThrow(() -> LeftToStore.SIGNAL)::apply;
                yield strict(type, first, text -> key.apply((String) text));
            }
        };
    }

    /** Of equal values, PostgreSQL keeps the first. */
    private static Node extreme(List<Node> arguments, Comparator<Object> order) {
        return new Node(common(arguments), inputs -> {
            Object best = null;
            for (Node argument : arguments) {
                Object value = argument.evaluate(inputs);
                best = value != null && (best == null || order.compare(value, best) > 0) ? value : best;
            }
            return best;
        });
    }

    private static Type common(List<Node> values) {
        Type type = values.get(0).type();
        LeftToStore.unless(values.stream().allMatch(value -> value.type() == type));
        return type;
    }

    private static Node strict(Type type, Node argument, UnaryOperator<Object> function) {
        return new Node(type, inputs -> {
            Object value = argument.evaluate(inputs);
            return value == null ? null : function.apply(value);
        });
    }

    /** Both sides are evaluated, since an error of one counts even if the other is null. */
    private static Node strict(Type type, Node left, Node right, BinaryOperator<Object> function) {
        return new Node(type, inputs -> {
            Object one = left.evaluate(inputs);
            Object other = right.evaluate(inputs);
            return one == null || other == null ? null : function.apply(one, other);
        });
    }

    private static long inRange(Type type, long value) {
        LeftToStore.unless(type == Type.BIGINT || value == (int) value);
        return value;
    }

    private static long whole(Object value) {
        if (value instanceof Long whole) {
            return whole;
        }
        throw LeftToStore.SIGNAL;
    }

    private static BigDecimal decimal(Object value) {
        if (value instanceof BigDecimal decimal) {
            return decimal;
        }
        throw LeftToStore.SIGNAL;
    }
}
