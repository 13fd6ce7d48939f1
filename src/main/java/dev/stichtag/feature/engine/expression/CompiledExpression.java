package dev.stichtag.feature.engine.expression;

import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Json;
import dev.stichtag.value.Values;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An expression that is ready to be evaluated. Its caller never learns whether Java did that, or PostgreSQL. */
public final class CompiledExpression {
    private static final String EACH = """
            SELECT %s FROM jsonb_array_elements($1::text::jsonb) WITH ORDINALITY a ("$arguments", "$n"), LATERAL (SELECT %s OFFSET 0) x ORDER BY "$n\"""";

    private static final String EACH_OR_FAILURE = """
            SELECT t.value, t.failure FROM jsonb_array_elements($2::text::jsonb) WITH ORDINALITY a (arguments, n), try_expression($1, arguments) t ORDER BY n""";

    private final List<Input> inputs;
    private final ColumnType type;
    private final @Nullable Node java;
    private final String statement;

    private CompiledExpression(String sql, List<Input> inputs, ColumnType type, @Nullable Node java) {
        this.inputs = inputs;
        this.type = type;
        this.java = java;
        statement = EACH.formatted(
                SqlTypes.toText("(" + sql + ")", type),
                IntStream.range(0, inputs.size())
                        .mapToObj(i -> SqlTypes.fromText(
                                        "\"$arguments\" ->> " + i, inputs.get(i).type()) + " AS "
                                + inputs.get(i).sqlName())
                        .collect(Collectors.joining(", ")));
    }

    /** Not for the event loop. */
    public static CompiledExpression compile(StoreReader store, String sql, List<Input> inputs, ColumnType type) {
        String columns = inputs.stream()
                .map(input -> ", " + input.sqlName() + " " + SqlTypes.name(input.type()))
                .collect(Collectors.joining());
        try {
            List<Row> plan = store.rows("EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) SELECT (" + sql
                    + ") FROM jsonb_to_record('{}') x (\"$none\" int" + columns + ")");
            JsonObject top = plan.get(0).getJsonArray(0).getJsonObject(0).getJsonObject("Plan");
            return new CompiledExpression(
                    sql,
                    inputs,
                    type,
                    top.containsKey("Plans")
                            ? null
                            : CanonicalParser.parse(top.getJsonArray("Output").getString(0), inputs));
        } catch (StoreFailures.Rejected e) {
            // Folding a constant has failed. So will each evaluation, which then says why.
            if (!e.isAboutData()) {
                throw e;
            }
            return inStore(sql, inputs, type);
        }
    }

    public static CompiledExpression inStore(String sql, List<Input> inputs, ColumnType type) {
        return new CompiledExpression(sql, inputs, type, null);
    }

    /** A {@link Datum}, null, a {@link Failure}, or {@link StoreCalls#PENDING}. */
    public @Nullable Object evaluate(Inputs given, StoreCalls calls) {
        if (java != null) {
            try {
                return java.evaluate(given);
            } catch (LeftToStore e) {
                // It is asked below.
            }
        }
        return calls.result(
                this,
                Json.write(IntStream.range(0, inputs.size())
                        .mapToObj(given::canonical)
                        .toList()));
    }

    /** @param arguments each a JSON array */
    Uni<List<@Nullable Object>> ask(StoreReader store, List<String> arguments) {
        String all = "[" + String.join(",", arguments) + "]";
        return store.ask(statement, all)
                .onFailure(failure -> failure instanceof StoreFailures.Rejected rejected && rejected.isAboutData())
                .recoverWithUni(() -> store.ask(EACH_OR_FAILURE, statement, all))
                .map(rows -> rows.stream().<@Nullable Object>map(this::result).toList());
    }

    private @Nullable Object result(Row row) {
        try {
            return row.size() > 1 && row.getString(1) != null
                    ? new Failure(row.getString(1))
                    : row.getString(0) == null ? null : Datum.of(type, Values.parse(type, row.getString(0)));
        } catch (BadValue e) {
            return new Failure(e.reason());
        }
    }
}
