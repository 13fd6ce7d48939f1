package dev.stichtag.project.expression;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.view.Aggregate;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.OperandReader;
import dev.stichtag.project.view.Roles;
import dev.stichtag.project.view.ViewColumns;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.UserError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites an expression from listed words, signs, literals and the table's columns, and refuses all else. PostgreSQL
 * is the only parser, so no second one can disagree with it; without SELECT and unlisted functions, an expression can
 * reach nothing but its row.
 */
public final class ExpressionRewriter {
    /** The words before a dot that no lookup and no use can be named. */
    public static final List<String> QUALIFIERS = List.of("before", "after", Operand.REQUEST);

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

    /**
     * What an expression may name.
     *
     * @param operands null unless it is derived, in which case it names no columns
     */
    public record Scope(
            ViewColumns columns,
            Feature.Over over,
            Feature.Deletes deletes,
            @Nullable OperandReader operands) {

        boolean has(String name) {
            return operands == null ? columns.contract().column(name) != null : operands.has(name);
        }
    }

    private final Scope scope;
    private final List<Token> tokens;
    private final List<Term> terms = new ArrayList<>();
    private final List<String> withoutClockWords = new ArrayList<>();
    private final Set<String> columns = new TreeSet<>();
    private final Set<ColumnReference> lookedUp = new LinkedHashSet<>();
    private final Set<Operand> operands = new LinkedHashSet<>();

    /** By the place of the token that names it. */
    private final Map<Integer, Column> lookedUpAt = new HashMap<>();

    private final List<String> identity = new ArrayList<>();
    private int at;

    private ExpressionRewriter(Scope scope, List<Token> tokens) {
        this.scope = scope;
        this.tokens = tokens;
    }

    public static Expression rewrite(List<Token> tokens, Scope scope, FileLine place) {
        checkBrackets(tokens);
        ExpressionRewriter rewriter = new ExpressionRewriter(scope, tokens);
        while (rewriter.at < tokens.size()) {
            rewriter.next();
        }
        return new Expression(
                rewriter.terms.stream().map(Term::sql).collect(Collectors.joining(" ")),
                String.join(" ", rewriter.withoutClockWords),
                rewriter.terms,
                rewriter.columns,
                rewriter.lookedUp,
                rewriter.operands,
                String.join(" ", rewriter.identity),
                scope.operands != null ? ColumnType.ANY : Scales.bound(tokens, rewriter::columnAt),
                place);
    }

    private @Nullable Column columnAt(int token) {
        Column column = lookedUpAt.get(token);
        return column != null
                ? column
                : scope.columns.contract().column(tokens.get(token).text());
    }

    private static void checkBrackets(List<Token> tokens) {
        int depth = 0;
        for (Token token : tokens) {
            depth += token.nesting();
            if (depth < 0 || depth > 50 || (depth == 0 && token.is(","))) {
                throw new BadExpression(
                        "The expression has a stray " + UserError.quote(token.text()),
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
            terms.add(new Term.Text(token.text()));
            identity.add(SqlQuoting.literal(token.text()));
            withoutClockWords.add(
                    SqlQuoting.literal(CLOCK_WORD.matcher(token.text()).replaceAll("no_$1")));
            at++;
        } else if (token.is(".")) {
            throw new BadExpression(
                    "The expression has a stray '.'",
                    "A dot stands between a name and what it qualifies, as in before.amount.");
        } else if (token.kind() == Token.Kind.SIGN || token.kind() == Token.Kind.NUMBER) {
            emit(token.text(), 1);
        } else if (peek(-1).is("::")
                || peek(-1).is("as")
                || (TYPES.contains(word) && peek(1).kind() == Token.Kind.TEXT)) {
            type();
        } else if (peek(1).is(".")) {
            name();
        } else if (KEYWORDS.contains(word) || (peek(-2).is("extract") && DATE_FIELDS.contains(word))) {
            emit(word, 1);
        } else if (startsWith("at time zone")) {
            emit("at time zone", 3);
        } else if (word.equals("select") || (CLOCKS.contains(word) && (peek(1).is("(") || !scope.has(word)))) {
            throw new BadExpression(
                    word + " cannot be used: a feature depends on its rows alone",
                    scope.operands == null
                            ? "For recent rows, use 'time' with 'sliding' or 'tumbling'."
                            : "The instant asked about is as_of.");
        } else if (peek(1).is("(")) {
            function(token);
        } else {
            name();
        }
    }

    private void name() {
        boolean qualified = peek(1).is(".");
        if (scope.operands != null) {
            Operand operand = scope.operands.find(
                    qualified ? peek(0).text() : null, peek(qualified ? 2 : 0).text());
            operands.add(operand);
            emit(new Term.OfOperand(operand.sqlName(), operand), qualified ? 3 : 1);
        } else if (qualified
                && !scope.columns.lookups().isEmpty()
                && QUALIFIERS.stream().noneMatch(peek(0)::is)) {
            ColumnReference column = scope.columns.lookedUp(peek(0).text(), peek(2).text());
            lookedUp.add(column);
            lookedUpAt.put(at + 2, column.column());
            emit(new Term.OfColumn(column.sqlName(), column.column()), 3);
            identity.set(identity.size() - 1, SqlQuoting.identifier(column.identity()));
        } else {
            column();
        }
    }

    private void type() {
        String type = TYPES.stream()
                .filter(this::startsWith)
                .findFirst()
                .orElseThrow(() -> new BadExpression(
                        "Unknown type " + UserError.quote(peek(0).text()), Spelling.suggest(peek(0).text(), TYPES)));
        emit(new Term.Type(type), type.split(" ", -1).length);
    }

    private void function(Token token) {
        if (scope.operands != null && scope.over != Feature.Over.TIMELINE && Aggregate.named(token.word()) != null) {
            throw new BadExpression(
                    "A derived feature reads no rows, and has no aggregate",
                    "Define the aggregate under 'features', and name it here.");
        }
        if (Aggregate.named(token.word()) != null || token.is("filter")) {
            throw new BadExpression(
                    "An aggregate must be the whole 'value'",
                    "Write it like 'value: sum(amount * 2)', and put a condition under 'where'.");
        }
        if (!FUNCTIONS.contains(token.word())) {
            Set<String> known = new TreeSet<>(FUNCTIONS);
            known.addAll(Aggregate.FUNCTIONS);
            String meant = Spelling.nearest(token.text(), known);
            throw new BadExpression(
                    "The function " + UserError.quote(token.text()) + " cannot be used",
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
                    UserError.quote(peek(0).text() + ".") + " cannot stand before a column",
                    before
                            ? "Add 'over: changes' to see the row before a change."
                            : peek(0).is(Operand.REQUEST)
                                    ? "Request values are for the features under 'derived'."
                                    : "Name the column alone, or add the lookup under 'lookups'.");
        }
        Token token = peek(qualified ? 2 : 0);
        Contract contract = scope.columns.contract();
        Column column = contract.column(token.text());
        if (!qualified && changes && token.is("op")) {
            checkTexts(OPS, "op", "It is 'c' for a create, 'u' for an update and 'd' for a delete.");
            emit(new Term.OfChange(SqlQuoting.identifier(Expression.OP), ColumnType.TEXT), 1);
        } else if (!qualified && token.is("superseded") && scope.deletes == Feature.Deletes.SUPERSEDE) {
            emit(new Term.OfChange(SqlQuoting.identifier(Expression.SUPERSEDED), ColumnType.BOOLEAN), 1);
        } else if (!qualified
                && token.is("role")
                && !scope.columns.roles().isEmpty()
                && token.kind() != Token.Kind.NAME) {
            checkTexts(scope.columns.roles(), "role", "It is one of " + scope.columns.roles() + ".");
            emit(new Term.OfChange(SqlQuoting.identifier(Roles.COLUMN), ColumnType.TEXT), 1);
        } else if (column == null) {
            throw new BadExpression(
                    contract.table() + " has no column " + UserError.quote(token.text()), suggestion(token));
        } else {
            columns.add(column.name());
            emit(
                    new Term.OfColumn(SqlQuoting.identifier((before ? Expression.BEFORE : "") + column.name()), column),
                    qualified ? 3 : 1);
            identity.set(
                    identity.size() - 1, SqlQuoting.identifier((before ? Expression.BEFORE : "") + column.identity()));
        }
    }

    private String suggestion(Token token) {
        if (token.is("op")) {
            return "Add 'over: changes' to see a change's op.";
        }
        if (token.is(Operand.AS_OF)) {
            return "as_of is for the features under 'derived'.";
        }
        if (token.is("superseded")) {
            return "Add 'deletes: supersede' to keep deleted rows.";
        }
        return Spelling.suggest(token.text(), scope.columns.contract().columnNames())
                + (token.kind() == Token.Kind.NAME ? " Text goes in single quotes." : "");
    }

    /** A comparison with an op or a role that does not exist would count nothing, silently. */
    private void checkTexts(Collection<String> possible, String name, String suggestion) {
        for (int ahead = 1;
                peek(ahead).kind() == Token.Kind.TEXT
                        || Stream.of("=", "<>", "!=", "in", "not", "(", ",").anyMatch(peek(ahead)::is);
                ahead++) {
            if (peek(ahead).kind() == Token.Kind.TEXT
                    && !possible.contains(peek(ahead).text())) {
                throw new BadExpression(
                        name + " is never " + UserError.quote(peek(ahead).text()), suggestion);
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

    private void emit(String word, int tokenCount) {
        emit(new Term.Word(word), tokenCount);
    }

    private void emit(Term term, int tokenCount) {
        terms.add(term);
        identity.add(term.sql());
        withoutClockWords.add(term.sql());
        at += tokenCount;
    }

    private static Set<String> words(String text) {
        return Set.of(text.split(" ", -1));
    }
}
