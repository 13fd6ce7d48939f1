package dev.stichtag.feature;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.Compiler;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypeChecker;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.history.Catalogs;
import dev.stichtag.history.EntityIndexes;
import dev.stichtag.history.IndexSpec;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.project.TableOptions;
import dev.stichtag.project.expression.ComparisonSql;
import dev.stichtag.project.expression.SqlFunction;
import dev.stichtag.project.view.View;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Folding;
import dev.stichtag.value.Json;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.sqlclient.Row;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Puts this pod's project in force, and loads the definitions that were in force before.
 *
 * <p>A project comes into force once its views' entity indexes are built. Until then the pod answers with the newest
 * definition of the store. Every writer keeps up every pod's entity indexes, so pods of two projects can run side by side.
 */
public final class Definitions {
    private static final Logger LOG = Logger.getLogger(Definitions.class);

    private final StoreWriter store;
    private final Catalogs catalogs;
    private final EntityIndexes entityIndexes;
    private final StoredCatalog own;
    private final Redaction redaction;
    private final Compiler compiler;
    private final Map<Integer, Definition> loaded = new ConcurrentHashMap<>();
    private final Map<Integer, Map<String, Map<String, TypedFeature>>> typedByCatalog = new ConcurrentHashMap<>();
    private volatile @Nullable Definition serving;
    private volatile @Nullable Map<String, Integer> building;

    public Definitions(
            StoreWriter store,
            Catalogs catalogs,
            EntityIndexes entityIndexes,
            StoredCatalog own,
            Map<String, TableOptions> options) {
        this.store = store;
        this.catalogs = catalogs;
        this.entityIndexes = entityIndexes;
        this.own = own;
        redaction = new Redaction(options, own);
        compiler = new Compiler(store);
        building = entityIndexes.provide(own);
        serving = store.first(row -> load(row.getInteger(0)), "SELECT id FROM definition ORDER BY number DESC LIMIT 1")
                .orElse(null);
    }

    /** Does one step towards putting the project in force. Returns whether it is. */
    public synchronized boolean build() {
        Map<String, Integer> ids = building;
        if (ids == null) {
            return true;
        }
        for (IndexSpec each : IndexSpec.of(own.catalog())) {
            if (!entityIndexes.build(own.table(each.table()), requireNonNull(ids.get(each.name())))) {
                return false;
            }
        }
        serving = load(putInForce(Json.write(ids)));
        building = null;
        return true;
    }

    /** Tells the store which entity indexes this pod needs, and starts anew if it was away so long that one is gone. */
    public synchronized void keep() {
        Map<String, Integer> ids = building;
        Definition current = serving;
        boolean kept = current == null || entityIndexes.keep(current.entityIndexIds());
        if (ids == null ? !kept : !entityIndexes.keep(Set.copyOf(ids.values()))) {
            LOG.warn("This pod's views were no longer kept up. Building them again.");
            building = entityIndexes.provide(own);
        }
        entityIndexes.retireUnused();
    }

    private int putInForce(String entityIndexIds) {
        Map<String, Map<String, TypedFeature>> typed = type(own);
        return store.batch(batch -> {
            batch.lock("definition");
            installFunctions(batch, typed);
            for (Row newest :
                    batch.rows("SELECT id, catalog_id, groupings FROM definition ORDER BY number DESC LIMIT 1")) {
                if (newest.getInteger(1) == own.id() && newest.getString(2).equals(entityIndexIds)) {
                    return newest.getInteger(0);
                }
            }
            String[] tumbling = typed.values().stream()
                    .flatMap(features -> features.values().stream())
                    .filter(feature -> feature.feature().tumbling() != null)
                    .map(TypedFeature::fingerprint)
                    .distinct()
                    .toArray(String[]::new);
            // ON CONFLICT would wait for a batch that scans the series, while that one waits for its number.
            batch.rows(
                    "INSERT INTO window_series (fingerprint, number) SELECT f, $2 FROM unnest($1::text[]) f WHERE f NOT IN (SELECT fingerprint FROM window_series)",
                    tumbling,
                    batch.number());
            return batch.row(
                            "INSERT INTO definition (number, catalog_id, groupings) VALUES ($1, $2, $3) RETURNING id",
                            batch.number(),
                            own.id(),
                            entityIndexIds)
                    .getInteger(0);
        });
    }

    private void installFunctions(Batch batch, Map<String, Map<String, TypedFeature>> typed) {
        Stream<SqlFunction> foldings = own.catalog().tables().values().stream()
                .flatMap(table -> table.contract().columns().stream())
                .map(column -> column.comparison().key().folding())
                .filter(folding -> folding != Folding.NONE)
                .distinct()
                .map(ComparisonSql::definition);
        Stream<SqlFunction> called = typed.values().stream()
                .flatMap(features -> features.values().stream())
                .flatMap(feature -> feature.meaning().functions().stream());
        for (SqlFunction function : Stream.concat(foldings, called).toList()) {
            if (batch.row("SELECT to_regproc($1) IS NULL", function.name()).getBoolean(0)) {
                batch.execute(function.create());
            }
        }
    }

    public boolean isBuilding() {
        return building != null;
    }

    public @Nullable Definition servingOrNull() {
        return serving;
    }

    public Definition serving() {
        Definition definition = serving;
        if (definition == null) {
            throw stillBuilding("the project");
        }
        return definition;
    }

    public ServedView view(Definition definition, String name) {
        ServedView view = Spelling.lookUp(definition.views(), name);
        if (view != null) {
            return view;
        }
        if (Spelling.lookUp(own.catalog().views(), name) == null) {
            throw UserError.unknown("view", name, definition.views().keySet());
        }
        if (isBuilding() && definition.equals(serving)) {
            throw stillBuilding("the view " + name);
        }
        throw UserError.notFound(
                "view_not_yet_defined",
                "a view that was in force at that receipt or known_at",
                UserError.quote(name),
                "Ask with as_of alone.");
    }

    static UserError stillBuilding(String what) {
        return UserError.unavailable(
                "view_building",
                what + " to be in force",
                "that it is still being built from history",
                "Try again shortly. /v1/status shows when it is done.");
    }

    /** All that have been in force, newest first. Each is loaded as the stream gets to it. Not for the event loop. */
    public Stream<Definition> newestFirst() {
        return store.rows("SELECT id FROM definition ORDER BY number DESC").stream()
                .map(row -> load(row.getInteger("id")));
    }

    /** The one in force at a stored time, or the first if there was none yet. Not for the event loop. */
    public Definition at(long storedMicros) {
        return load(store.row(
                        "SELECT coalesce(max(id) FILTER (WHERE (SELECT stored_us FROM batch WHERE number = d.number) <= $1), min(id)) FROM definition d",
                        storedMicros)
                .getInteger(0));
    }

    Uni<Definition> find(int id) {
        Definition known = loaded.get(id);
        return known != null
                ? Uni.createFrom().item(known)
                : Uni.createFrom().item(() -> load(id)).runSubscriptionOn(Infrastructure.getDefaultWorkerPool());
    }

    /** Not for the event loop. */
    public Definition load(int id) {
        Definition known = loaded.get(id);
        if (known != null) {
            return known;
        }
        Row row = store.rows("SELECT catalog_id, groupings FROM definition WHERE id = $1", id).stream()
                .findFirst()
                .orElseThrow(Receipt::fromLostFuture);
        StoredCatalog catalog = catalogs.load(store, row.getInteger(0));
        Map<String, Integer> entityIndexIds = new HashMap<>();
        Json.parseObject(row.getString(1))
                .forEach((name, entityIndexId) ->
                        entityIndexIds.put(name, ((Long) requireNonNull(entityIndexId)).intValue()));
        Map<String, ServedView.Series> series = new HashMap<>();
        store.rows("SELECT fingerprint, id, number FROM window_series")
                .forEach(each ->
                        series.put(each.getString(0), new ServedView.Series(each.getInteger(1), each.getLong(2))));
        Map<String, ServedView> views = new TreeMap<>();
        type(catalog).forEach((name, features) -> {
            View view = requireNonNull(catalog.catalog().views().get(name));
            views.put(name, new ServedView(view, catalog, entityIndexIds, views, features, series));
        });
        views.values().forEach(view -> view.compile(compiler));
        return loaded.computeIfAbsent(
                id, key -> new Definition(id, catalog, views, Set.copyOf(entityIndexIds.values()), redaction));
    }

    private Map<String, Map<String, TypedFeature>> type(StoredCatalog catalog) {
        Map<String, Map<String, TypedFeature>> typed = typedByCatalog.get(catalog.id());
        if (typed == null) {
            Mistakes mistakes = new Mistakes();
            typed = TypeChecker.ofRecorded(store, mistakes).check(catalog.catalog());
            mistakes.throwIfAny();
            typedByCatalog.put(catalog.id(), typed);
        }
        return typed;
    }
}
