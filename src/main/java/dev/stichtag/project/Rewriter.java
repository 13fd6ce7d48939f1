package dev.stichtag.project;

import dev.stichtag.change.Refusal;
import dev.stichtag.change.Spelling;
import dev.stichtag.contract.Column;
import dev.stichtag.contract.Contract;
import dev.stichtag.yaml.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Rewrites an expression from listed words, signs, literals and the table's columns, and refuses all else. PostgreSQL
 * is the only parser, so no second one can disagree with it; without SELECT and unlisted functions, an expression can
 * reach nothing but its row.
 */
final class Rewriter {
    private static final Set<String> KEYWORDS =
            words("and or not null true false is in between symmetric like ilike escape case when then else end "
                    + "distinct from for as array any all both leading trailing");
    private static final Set<String> FUNCTIONS = words(
            "abs ceil ceiling floor round trunc sign mod div power sqrt exp ln log width_bucket "
                    + "greatest least coalesce nullif cast lower upper length char_length trim btrim ltrim rtrim left right substr substring position "
                    + "strpos replace split_part starts_with concat md5 extract date_part date_trunc isfinite cardinality array_length jsonb_array_length jsonb_typeof");
    private static final Set<String> CLOCKS =
            words("now current_date current_time current_timestamp localtime localtimestamp clock_timestamp "
                    + "statement_timestamp transaction_timestamp age random");
    private static final Set<String> DATE_FIELDS = words(
            "year quarter month week day dow isodow isoyear doy hour minute second epoch milliseconds microseconds");
    private static final List<String> TYPES = List.of(
            "timestamp with time zone",
            "timestamp without time zone",
            "double precision",
            "smallint",
            "int",
            "integer",
            "bigint",
            "numeric",
            "decimal",
            "real",
            "float",
            "float8",
            "text",
            "varchar",
            "boolean",
            "bool",
            "date",
            "time",
            "timestamp",
            "timestamptz",
            "interval",
            "uuid",
            "jsonb");
    private static final Pattern CLOCK_WORD = Pattern.compile("(?i)\\b(now|today|tomorrow|yesterday)\\b");
    private static final Set<String> OPS = Set.of("c", "u", "d");
    private static final Token END = new Token(Token.Kind.SIGN, "");

    /** What an expression may name. */
    record Scope(Contract contract, Feature.Over over, Feature.Deletes deletes) {}

    private final Scope scope;
    private final List<Token> tokens;
    private final List<String> sql = new ArrayList<>();
    private final List<String> withoutClockWords = new ArrayList<>();
    private final Set<String> columns = new TreeSet<>();
    private final List<String> identity = new ArrayList<>();
    private int at;

    private Rewriter(Scope scope, List<Token> tokens) {
        this.scope = scope;
        this.tokens = tokens;
    }

    static Expression rewrite(List<Token> tokens, Scope scope, Place place) {
        checkBrackets(tokens);
        Rewriter rewriter = new Rewriter(scope, tokens);
        while (rewriter.at < tokens.size()) {
            rewriter.next();
        }
        return new Expression(
                String.join(" ", rewriter.sql),
                String.join(" ", rewriter.withoutClockWords),
                rewriter.columns,
                String.join(" ", rewriter.identity),
                Scales.bound(tokens, scope.contract),
                place);
    }

    private static void checkBrackets(List<Token> tokens) {
        int depth = 0;
        for (Token token : tokens) {
            depth += token.nesting();
            if (depth < 0 || depth > 50 || (depth == 0 && token.is(","))) {
                throw new BadExpression(
                        "The expression has a stray " + Refusal.quote(token.text()),
                        "Write one expression, with matching brackets at most 50 deep.");
            }
        }
        if (depth != 0 || tokens.isEmpty()) {
            throw new BadExpression(
                    depth == 0 ? "The expression is empty" : "A bracket is not closed", "Complete the expression.");
        }
    }

    private void next() {
        Token token = peek(0);
        String word = token.word();
        if (token.kind() == Token.Kind.TEXT) {
            sql.add(Quoting.literal(token.text()));
            identity.add(Quoting.literal(token.text()));
            withoutClockWords.add(
                    Quoting.literal(CLOCK_WORD.matcher(token.text()).replaceAll("no_$1")));
            at++;
        } else if (token.is(".")) {
            throw new BadExpression(
                    "The expression has a stray '.'", "Only before.<column> and after.<column> take a dot.");
        } else if (token.kind() == Token.Kind.SIGN || token.kind() == Token.Kind.NUMBER) {
            emit(token.text(), 1);
        } else if (peek(-1).is("::")
                || peek(-1).is("as")
                || (TYPES.contains(word) && peek(1).kind() == Token.Kind.TEXT)) {
            type();
        } else if (KEYWORDS.contains(word) || (peek(-2).is("extract") && DATE_FIELDS.contains(word))) {
            emit(word, 1);
        } else if (startsWith("at time zone")) {
            emit("at time zone", 3);
        } else if (word.equals("select")
                || (CLOCKS.contains(word) && (peek(1).is("(") || scope.contract.column(word) == null))) {
            throw new BadExpression(
                    word + " cannot be used: a feature depends on its rows alone",
                    "For recent rows, use 'time' with 'sliding' or 'tumbling'.");
        } else if (peek(1).is("(")) {
            function(token);
        } else {
            column();
        }
    }

    private void type() {
        String type = TYPES.stream()
                .filter(this::startsWith)
                .findFirst()
                .orElseThrow(() -> new BadExpression(
                        "Unknown type " + Refusal.quote(peek(0).text()), Spelling.suggest(peek(0).text(), TYPES)));
        emit(type, type.split(" ", -1).length);
    }

    private void function(Token token) {
        if (Aggregate.named(token.word()) != null || token.is("filter")) {
            throw new BadExpression(
                    "An aggregate must be the whole 'value'",
                    "Write it like 'value: sum(amount * 2)', and put a condition under 'where'.");
        }
        if (!FUNCTIONS.contains(token.word())) {
            Set<String> known = new TreeSet<>(FUNCTIONS);
            known.addAll(words("count sum avg min max stddev first last percentile"));
            String meant = Spelling.nearest(token.text(), known);
            throw new BadExpression(
                    "The function " + Refusal.quote(token.text()) + " cannot be used",
                    meant == null ? "Use one of: " + String.join(", ", known) + "." : "Did you mean '" + meant + "'?");
        }
        emit(token.word(), 1);
    }

    private void column() {
        boolean changes = scope.over == Feature.Over.CHANGES;
        boolean qualified = peek(1).is(".");
        boolean before = qualified && peek(0).is("before");
        if (qualified && !(changes && (before || peek(0).is("after")))) {
            throw new BadExpression(
                    Refusal.quote(peek(0).text() + ".") + " cannot stand before a column",
                    before ? "Add 'over: changes' to see the row before a change." : "Name the column alone.");
        }
        Token token = peek(qualified ? 2 : 0);
        Column column = scope.contract.column(token.text());
        if (!qualified && changes && token.is("op")) {
            checkOps();
            emit(Quoting.identifier(Expression.OP), 1);
        } else if (!qualified && token.is("superseded") && scope.deletes == Feature.Deletes.SUPERSEDE) {
            emit(Quoting.identifier(Expression.SUPERSEDED), 1);
        } else if (column == null) {
            throw new BadExpression(
                    scope.contract.table() + " has no column " + Refusal.quote(token.text()), suggestion(token));
        } else {
            columns.add(column.name());
            emit(Quoting.identifier((before ? Expression.BEFORE : "") + column.name()), qualified ? 3 : 1);
            identity.set(
                    identity.size() - 1, Quoting.identifier((before ? Expression.BEFORE : "") + column.identity()));
        }
    }

    private String suggestion(Token token) {
        if (token.is("op")) {
            return "Add 'over: changes' to see a change's op.";
        }
        if (token.is("superseded")) {
            return "Add 'deletes: supersede' to keep deleted rows.";
        }
        return Spelling.suggest(token.text(), scope.contract.columnNames())
                + (token.kind() == Token.Kind.NAME ? " Text goes in single quotes." : "");
    }

    /** A comparison with an op that does not exist would count nothing, silently. */
    private void checkOps() {
        for (int ahead = 1;
                peek(ahead).kind() == Token.Kind.TEXT
                        || Stream.of("=", "<>", "!=", "in", "not", "(", ",").anyMatch(peek(ahead)::is);
                ahead++) {
            if (peek(ahead).kind() == Token.Kind.TEXT
                    && !OPS.contains(peek(ahead).text())) {
                throw new BadExpression(
                        "op is never " + Refusal.quote(peek(ahead).text()),
                        "It is 'c' for a create, 'u' for an update and 'd' for a delete.");
            }
        }
    }

    private boolean startsWith(String phrase) {
        String[] words = phrase.split(" ", -1);
        return IntStream.range(0, words.length).allMatch(i -> peek(i).is(words[i]));
    }

    private Token peek(int ahead) {
        return at + ahead >= 0 && at + ahead < tokens.size() ? tokens.get(at + ahead) : END;
    }

    private void emit(String text, int tokenCount) {
        sql.add(text);
        identity.add(text);
        withoutClockWords.add(text);
        at += tokenCount;
    }

    private static Set<String> words(String text) {
        return Set.of(text.split(" ", -1));
    }
}
