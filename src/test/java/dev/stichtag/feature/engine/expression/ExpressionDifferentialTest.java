package dev.stichtag.feature.engine.expression;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Stores;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Values;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Random expressions over extreme values, through Java and through PostgreSQL. */
class ExpressionDifferentialTest {
    private static final int EXPRESSIONS = Integer.getInteger("stichtag.expressions", 400);
    private static final int ROWS = 25;

    private static final Map<String, ColumnType> TYPES = Map.of(
            "int",
            ColumnType.sized(ColumnType.Kind.INTEGER, Integer.SIZE),
            "big",
            ColumnType.BIGINT,
            "num",
            ColumnType.DECIMAL,
            "dbl",
            ColumnType.DOUBLE,
            "txt",
            ColumnType.TEXT,
            "bool",
            ColumnType.BOOLEAN,
            "day",
            ColumnType.of(ColumnType.Kind.DATE),
            "at",
            ColumnType.of(ColumnType.Kind.INSTANT));

    private static final Map<String, List<String>> VALUES = table("""
    int  0 | 1 | -1 | 2 | 7 | -7 | 100 | 46341 | 2147483647 | -2147483648
    big  0 | 1 | -1 | 3 | 2147483648 | 3037000500 | 9223372036854775807 | -9223372036854775808
    num  0 | 0.00 | 1 | -1 | 3 | 0.5 | -2.5 | 1.005 | 7.10 | 9999 | 10000 | 0.0001 | 0.00009999 | 2147483647.5 | -9223372036854775808.5 | 123456789012345678901234567890.123456789 | 1e-40 | 1e300 | NaN | Infinity | -Infinity
    dbl  0 | -0 | 0.1 | -2.5 | 1e308 | 5e-324 | NaN | Infinity | -Infinity
    txt  a | A | b | é | it's | "q" | \\ | 10 | 😀
    bool true | false
    day  2026-03-02 | 1970-01-01 | 0001-01-01 | 9999-12-31 | infinity | -infinity
    at   2026-03-02T09:00:00Z | 2026-03-02T09:00:00.000001Z | 1969-12-31T23:59:59.5Z | 0001-01-01T00:00:00Z | 9999-12-31T23:59:59Z | infinity | -infinity
    """);

    /** A type in angle brackets stands for an expression of it, and T for the form's own type. */
    private static final Map<String, List<String>> FORMS = table("""
    any  coalesce(<T>, <T>) | nullif(<T>, <T>) | CASE WHEN <bool> THEN <T> ELSE <T> END | CASE WHEN <bool> THEN <T> WHEN <bool> THEN <T> END | CASE <int> WHEN 1 THEN <T> ELSE <T> END
    int  <int> + <int> | <int> - <int> | <int> * <int> | <int> / <int> | <int> % <int> | -<int> | abs(<int>) | <num>::int | <big>::int | greatest(<int>, <int>) | <day> - <day> | length(<txt>)
    big  <big> + <int> | <int> - <big> | <big> * <big> | <big> / <int> | <big> % <big> | -<big> | abs(<big>) | <num>::bigint | least(<big>, <int>)
    num  <num> + <num> | <num> - <int> | <num> * <num> | <num> / <num> | <num> / <num> | <big> / <num> | <num> / <int> | <num> % <num> | -<num> | abs(<num>) | round(<num>) | round(<num>, 2) | round(<num>, -1) | <num>::numeric(8,2) | <big>::numeric | greatest(<num>, <num>) | least(<num>, <int>, <num>) | extract(epoch from <at>) | extract(epoch from <at> - <at>)
    dbl  <dbl> + <dbl> | <dbl> / <num> | <int>::float8
    txt  rtrim(<txt>) | lower(<txt>) | concat(<txt>, <num>)
    bool <bool> AND <bool> | <bool> OR <bool> OR <bool> | NOT <bool> | <bool> IS TRUE | <bool> IS NOT FALSE | <bool> IS UNKNOWN | <bool> < <bool> | <num> IS NULL | <txt> IS NOT NULL | <num> = <num> | <num> < <int> | <big> >= <int> | <num> BETWEEN <num> AND <num> | <int> IN (1, 7, NULL) | <num> NOT IN (0, 0.5) | <txt> IN ('a', 'it''s', '"q"') | <txt> = <txt> | <txt> <> <txt> | <txt> < <txt> | <num> IS DISTINCT FROM <num> | <txt> IS NOT DISTINCT FROM <txt> | <at> > <at> | <day> <= <day> | <day> < <at> | <dbl> > <num>
    day  greatest(<day>, <day>) | <day> + <int>
    at   least(<at>, <at>) | <at> + interval '1 day'
    """);

    private static final Pattern HOLE = Pattern.compile("<(\\w+)>");
    private static final List<String> NAMES = TYPES.keySet().stream().sorted().toList();
    private static final List<Input> INPUTS = NAMES.stream()
            .flatMap(name -> Stream.of(1, 2).map(n -> new Input("\"" + name + n + "\"", TYPES.get(name))))
            .toList();

    private final Store store = Store.connect(Stores.VERTX, DatabaseUrl.parse(Stores.migrated(), "the test's store"));
    private final Random random = new Random(Long.getLong("stichtag.seed", 1));
    private int inJava;

    @AfterEach
    void close() {
        store.close();
    }

    private static Map<String, List<String>> table(String text) {
        return text.lines()
                .map(line -> line.split(" +", 2))
                .collect(Collectors.toMap(parts -> parts[0], parts -> List.of(parts[1].split(" \\| "))));
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private String expression(String type, int depth) {
        if (depth == 0 || random.nextInt(5) == 0) {
            return random.nextInt(5) == 0
                    ? "(" + SqlQuoting.literal(pick(VALUES.get(type))) + "::" + SqlTypes.name(TYPES.get(type)) + ")"
                    : "\"" + type + (1 + random.nextInt(2)) + "\"";
        }
        String form = pick(FORMS.get(random.nextInt(5) == 0 ? "any" : type)).replace("<T>", "<" + type + ">");
        return "("
                + HOLE.matcher(form).replaceAll(hole -> Matcher.quoteReplacement(expression(hole.group(1), depth - 1)))
                + ")";
    }

    private @Nullable String value(String type) {
        if (random.nextInt(12) == 0) {
            return null;
        }
        return Values.parse(
                TYPES.get(type),
                type.equals("num") && random.nextBoolean()
                        ? BigDecimal.valueOf(random.nextLong() >> random.nextInt(63), random.nextInt(12))
                                .toPlainString()
                        : pick(VALUES.get(type)));
    }

    private List<Inputs> rows() {
        return Stream.generate(() -> NAMES.stream()
                        .flatMap(type -> Stream.of(value(type), value(type)))
                        .toList())
                .<Inputs>map(row -> row::get)
                .limit(ROWS)
                .toList();
    }

    private List<@Nullable Object> results(CompiledExpression expression, List<Inputs> rows) {
        StoreCalls calls = new StoreCalls();
        inJava += (int) rows.stream()
                .filter(row -> expression.evaluate(row, calls) != StoreCalls.PENDING)
                .count();
        calls.ask(store).forEach(statement -> statement.await().indefinitely().run());
        return rows.stream().map(row -> expression.evaluate(row, calls)).toList();
    }

    @Test
    void javaGivesWhatPostgresGivesDownToTheScaleAndTheError() {
        int failures = 0;
        for (int i = 0; i < EXPRESSIONS; i++) {
            String type = pick(List.of("num", "num", "num", "bool", "bool", "bool", "int", "big", pick(NAMES)));
            String sql = expression(type, 1 + random.nextInt(3));
            List<Inputs> rows = rows();
            List<@Nullable Object> expected = results(CompiledExpression.inStore(sql, INPUTS, TYPES.get(type)), rows);
            assertThat(results(CompiledExpression.compile(store, sql, INPUTS, TYPES.get(type)), rows))
                    .as(sql)
                    .isEqualTo(expected);
            failures +=
                    (int) expected.stream().filter(Failure.class::isInstance).count();
        }
        assertThat(inJava).as("evaluated by Java").isGreaterThan(EXPRESSIONS * ROWS / 3);
        assertThat(failures).as("errors that were met").isGreaterThan(EXPRESSIONS);
    }

    @Test
    void comparisonTellsScalesApart() {
        List<Inputs> rows = rows();
        assertThat(results(CompiledExpression.compile(store, "\"num1\" * 1.0", INPUTS, ColumnType.DECIMAL), rows))
                .isNotEqualTo(results(CompiledExpression.inStore("\"num1\" * 1", INPUTS, ColumnType.DECIMAL), rows));
    }
}
