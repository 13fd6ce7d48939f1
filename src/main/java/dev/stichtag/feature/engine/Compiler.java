package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ColumnType;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Compiles expressions, each once, so that features which share one also share what is worked out with it. */
public final class Compiler {
    private final StoreReader store;
    private final Map<List<Object>, CompiledExpression> compiled = new ConcurrentHashMap<>();
    private final boolean ordersByCodePoints;

    /** Not for the event loop. */
    public Compiler(StoreReader store) {
        this.store = store;
        ordersByCodePoints = store.row(
                        "SELECT collprovider = 'b' OR coalesce(collcollate IN ('C', 'POSIX'), false) FROM pg_collation WHERE oid = 'store_order'::regcollation")
                .getBoolean(0);
    }

    /** Whether Java can order text as the store does. */
    boolean ordersByCodePoints() {
        return ordersByCodePoints;
    }

    CompiledExpression compile(String sql, List<Input> inputs, ColumnType type) {
        return compiled.computeIfAbsent(
                List.of(sql, inputs, type), none -> CompiledExpression.compile(store, sql, inputs, type));
    }
}
