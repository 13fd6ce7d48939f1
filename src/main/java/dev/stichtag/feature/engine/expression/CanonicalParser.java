package dev.stichtag.feature.engine.expression;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.Node.Type;
import dev.stichtag.project.expression.BadExpression;
import dev.stichtag.project.expression.Token;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads an expression as {@code EXPLAIN} prints it: every operator in brackets, every cast spelled out, constants folded
 * and keywords in upper case. So PostgreSQL has settled precedence and types. What is not known here is left to it.
 */
final class CanonicalParser {
    private static final Token END = new Token(Token.Kind.SIGN, "");

    private static final Map<String, ColumnType> TYPES = Map.of(
            "boolean",
            ColumnType.BOOLEAN,
            "integer",
            ColumnType.sized(ColumnType.Kind.INTEGER, Integer.SIZE),
            "bigint",
            ColumnType.BIGINT,
            "numeric",
            ColumnType.DECIMAL,
            "text",
            ColumnType.TEXT,
            "date",
            ColumnType.of(ColumnType.Kind.DATE),
            "timestamp without time zone",
            ColumnType.of(ColumnType.Kind.TIMESTAMP),
            "timestamp with time zone",
            ColumnType.INSTANT);

    private static final Pattern ARRAY_ITEM = Pattern.compile("\\G[{,](?:\"([^\"\\\\]*+)\"|([^\"\\\\{},]++))");

    private final List<Token> tokens;
    private final List<Input> inputs;
    private int at;

    private CanonicalParser(List<Token> tokens, List<Input> inputs) {
        this.tokens = tokens;
        this.inputs = inputs;
    }

    /** Null if Java does not evaluate it. */
    static @Nullable Node parse(String canonical, List<Input> inputs) {
        try {
            CanonicalParser parser = new CanonicalParser(Token.split(canonical), inputs);
            Node whole = parser.operand();
            parser.expect("");
            return whole.type() == Type.DIFFERENCE ? null : whole;
        } catch (LeftToStore | BadExpression | BadValue e) {
            return null;
        }
    }

    private Node operand() {
        Token token = take();
        Node value = switch (token.kind()) {
            case NUMBER ->
                constant(requireNonNull(TYPES.get(token.text().matches("\\d+") ? "integer" : "numeric")), token.text());
            case TEXT -> {
                expect("::");
                yield constant(type(), token.text());
            }
            case NAME -> input(token.text());
            case WORD -> word(token.text());
            case SIGN -> {
                LeftToStore.unless(token.is("("));
                yield bracketed();
            }
        };
        return accept("::") ? Operators.cast(value, Type.of(type())) : value;
    }

    private Node word(String word) {
        return switch (word) {
            case "true", "false" -> constant(ColumnType.BOOLEAN, word);
            case "NULL" -> {
                expect("::");
                yield constant(type(), null);
            }
            case "CASE" -> choice();
            case "EXTRACT" -> {
                expect("(");
                expect("epoch");
                expect("FROM");
                Node value = operand();
                expect(")");
                yield Operators.epoch(value);
            }
            default -> accept("(") ? Operators.call(word, list(",", operand())) : input(word);
        };
    }

    /** Up to and with the closing bracket. */
    private List<Node> list(String separator, Node first) {
        List<Node> items = new ArrayList<>(List.of(first));
        while (accept(separator)) {
            items.add(operand());
        }
        expect(")");
        return items;
    }

    private Node bracketed() {
        Node value;
        if (accept("NOT")) {
            value = Operators.not(operand());
        } else if (accept("-")) {
            value = Operators.negated(operand());
        } else {
            value = operand();
            if (sees("AND") || sees("OR")) {
                return Operators.junction(sees("OR"), list(peek().text(), value));
            }
            if (accept("IS")) {
                value = is(value);
            } else if (!sees(")")) {
                value = infix(value, take().text());
            }
        }
        expect(")");
        return value;
    }

    private Node is(Node value) {
        boolean negated = accept("NOT");
        Node test = switch (take().text()) {
            case "NULL", "UNKNOWN" -> Operators.is(value, null);
            case "TRUE" -> Operators.is(value, true);
            case "FALSE" -> Operators.is(value, false);
            case "DISTINCT" -> {
                expect("FROM");
                yield Operators.distinct(value, operand());
            }
            default -> throw LeftToStore.SIGNAL;
        };
        return negated ? Operators.not(test) : test;
    }

    private Node infix(Node left, String operator) {
        boolean any = accept("ANY");
        if (!any && !accept("ALL")) {
            return Operators.binary(operator, left, operand());
        }
        expect("(");
        Token array = take();
        expect("::");
        ColumnType type = type();
        Stream.of("[", "]", ")").forEach(this::expect);
        List<Node> tests = new ArrayList<>();
        int end = 0;
        for (Matcher item = ARRAY_ITEM.matcher(array.text()); item.find(); end = item.end()) {
            tests.add(Operators.binary(
                    operator,
                    left,
                    constant(
                            type,
                            item.group(1) != null
                                    ? item.group(1)
                                    : item.group(2).equals("NULL") ? null : item.group(2))));
        }
        LeftToStore.unless(array.kind() == Token.Kind.TEXT
                && end > 0
                && end == array.text().length() - 1);
        return Operators.junction(any, tests);
    }

    private Node choice() {
        Node tested = sees("WHEN") ? null : operand();
        List<Node> conditions = new ArrayList<>();
        List<Node> results = new ArrayList<>();
        while (accept("WHEN")) {
            conditions.add(tested == null ? operand() : Operators.binary("=", tested, operand()));
            expect("THEN");
            results.add(operand());
        }
        expect("ELSE");
        results.add(operand());
        expect("END");
        return Operators.choice(conditions, results);
    }

    /** A type with a length or a precision is refused by whoever meets its bracket next. */
    private ColumnType type() {
        String name = take().text();
        if (name.equals("timestamp")) {
            name = String.join(" ", name, take().text(), take().text(), take().text());
        }
        ColumnType type = TYPES.get(name);
        if (type == null) {
            throw LeftToStore.SIGNAL;
        }
        return type;
    }

    private static Node constant(ColumnType type, @Nullable String text) {
        Object value = text == null ? null : Datum.of(type, Values.parse(type, text));
        return new Node(Type.of(type), inputs -> value);
    }

    /** A time beyond microseconds is rounded by PostgreSQL. */
    private Node input(String name) {
        int index = inputs.stream().map(Input::sqlName).toList().indexOf(SqlQuoting.identifier(name));
        LeftToStore.unless(index >= 0);
        ColumnType type = inputs.get(index).type();
        return new Node(Type.of(type), given -> {
            String text = given.canonical(index);
            Object value = text == null ? null : Datum.of(type, text);
            LeftToStore.unless(!type.isMoment() || !(value instanceof String));
            return value;
        });
    }

    private Token peek() {
        return at < tokens.size() ? tokens.get(at) : END;
    }

    private Token take() {
        LeftToStore.unless(at < tokens.size());
        return tokens.get(at++);
    }

    private boolean sees(String text) {
        return (peek().kind() == Token.Kind.WORD || peek().kind() == Token.Kind.SIGN)
                && peek().text().equals(text);
    }

    private boolean accept(String text) {
        boolean seen = sees(text);
        at += seen ? 1 : 0;
        return seen;
    }

    private void expect(String text) {
        LeftToStore.unless(accept(text));
    }
}
