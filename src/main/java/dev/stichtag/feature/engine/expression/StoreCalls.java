package dev.stichtag.feature.engine.expression;

import static java.util.Objects.requireNonNull;

import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What one evaluation has asked of PostgreSQL, by the arguments. Calls are gathered, and made in batches. */
public final class StoreCalls {
    /** In place of a result that the next {@link #ask} will bring. */
    public static final Object PENDING = new Object();

    private static final int CALLS_PER_STATEMENT = 2000;

    private final Map<CompiledExpression, Map<String, @Nullable Object>> results = new HashMap<>();
    private final Map<CompiledExpression, List<String>> pending = new HashMap<>();

    @Nullable
    Object result(CompiledExpression expression, String arguments) {
        Map<String, @Nullable Object> known = results.computeIfAbsent(expression, none -> new HashMap<>());
        if (!known.containsKey(arguments)) {
            known.put(arguments, PENDING);
            pending.computeIfAbsent(expression, none -> new ArrayList<>()).add(arguments);
        }
        return known.get(arguments);
    }

    /** One for each statement. Running its item takes the results in. */
    public List<Uni<Runnable>> ask(StoreReader store) {
        List<Uni<Runnable>> statements = new ArrayList<>();
        pending.forEach((expression, all) -> {
            Map<String, @Nullable Object> known = requireNonNull(results.get(expression));
            for (int from = 0; from < all.size(); from += CALLS_PER_STATEMENT) {
                List<String> some = all.subList(from, Math.min(all.size(), from + CALLS_PER_STATEMENT));
                statements.add(expression
                        .ask(store, some)
                        .map(values -> () ->
                                IntStream.range(0, some.size()).forEach(i -> known.put(some.get(i), values.get(i)))));
            }
        });
        pending.clear();
        return statements;
    }
}
