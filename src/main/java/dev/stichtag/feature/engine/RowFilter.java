package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Failure;
import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.view.View;
import dev.stichtag.project.view.ViewReader;
import dev.stichtag.project.yaml.Mistake;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.UserError;
import java.util.List;
import java.util.Map;

/** A caller's condition on the rows of a table. It is read, checked and computed as the one feature of a view. Not for the event loop. */
public final class RowFilter {
    private final Fetcher fetcher;
    private final List<String> columns;
    private final int[] places;
    private final CompiledExpression condition;

    /** @throws UserError if it has a mistake */
    public RowFilter(StoreReader store, Fetcher fetcher, Catalog catalog, StoredTable table, String text) {
        this.fetcher = fetcher;
        Mistakes mistakes = new Mistakes();
        Yaml file = Yaml.parse(
                "where",
                Json.write(Fields.of("table", table.name())
                        .and(
                                "entity",
                                table.contract().key().stream()
                                        .map(Column::name)
                                        .toList())
                        .and(
                                "features",
                                Map.of("rows", Fields.of("value", "count(*)").and("where", text)))),
                mistakes);
        View view =
                file == null ? null : new ViewReader(catalog.tables(), true, Map.of(), mistakes).read("labels", file);
        Map<String, Map<String, TypedFeature>> typed = view == null
                ? Map.of()
                : new TypeChecker(store, mistakes)
                        .check(new Catalog(
                                catalog.revision(),
                                catalog.dialects(),
                                catalog.files(),
                                catalog.tables(),
                                Map.of(view.name(), view),
                                Map.of()));
        if (mistakes.count() > 0) {
            Mistake first = mistakes.errors().get(0);
            throw UserError.invalidParameter(
                    "a condition on the columns of " + table.name(),
                    "a mistake. " + first.message(),
                    first.suggestion());
        }
        Expression where = requireNonNull(
                requireNonNull(requireNonNull(typed.get("labels")).get("rows"))
                        .feature()
                        .where());
        columns = List.copyOf(where.columns());
        places = columns.stream().mapToInt(table.contract()::indexOf).toArray();
        condition = CompiledExpression.compile(
                store,
                where.sql(),
                columns.stream()
                        .map(name -> new Input(
                                SqlQuoting.identifier(name),
                                requireNonNull(table.contract().column(name)).type()))
                        .toList(),
                ColumnType.BOOLEAN);
    }

    public List<String> columns() {
        return columns;
    }

    public List<Boolean> test(List<RowImage> rows) {
        return fetcher.apart(part -> rows.stream()
                .map(row -> {
                    Object passes = part.evaluate(condition, index -> row.value(places[index]));
                    if (passes instanceof Failure failure) {
                        throw UserError.invalidParameter(
                                "a condition that every row can meet or miss",
                                "the error " + UserError.quote(failure.reason()),
                                "Guard it, as in a / nullif(b, 0).");
                    }
                    return Boolean.TRUE.equals(passes);
                })
                .toList());
    }
}
