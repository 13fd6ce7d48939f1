package dev.stichtag.feature.engine;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.engine.timeline.Generation;
import dev.stichtag.feature.engine.timeline.TimelineCache;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.IndexSpec;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.history.index.DeltaWriter;
import dev.stichtag.project.view.EntityTable;
import dev.stichtag.project.view.Joins;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Keys;
import dev.stichtag.value.UserError;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells an entity that was never held, such as a mistyped one, from one that has no rows. */
public final class KnownEntities {

    private final StoreReader sql;
    private final TimelineCache cache;
    private final ServedView view;
    private final boolean reported;
    private final boolean hasOwnTable;
    private final List<Probe> probes = new ArrayList<>();

    /** An entity as known at the batch with this number. */
    public record Asked(String entity, long known) {
        public static Asked of(FeatureQuery query) {
            return new Asked(query.entity(), query.known());
        }
    }

    /** Names a batch by which the entity was held. It then is at every later one. */
    private record Held(KnownEntities of, String entity) {}

    /**
     * @param held SQL for whether the entity {@code r.%1$s} of the bucket {@code r.%1$s_bucket} was held by {@code r.known}
     * @param stored gives that entity's text from the parts of the one that is asked about
     */
    private record Probe(String table, String held, Function<List<String>, @Nullable String> stored) {}

    KnownEntities(StoreReader sql, TimelineCache cache, Definition definition, ServedView view) {
        this.sql = sql;
        this.cache = cache;
        this.view = view;
        reported = !definition.keepsFirstMeaning();
        List<EntityTable> tables = reported ? view.view().entityTables() : List.of();
        hasOwnTable = tables.stream().anyMatch(EntityTable::complete);
        if (!hasOwnTable) {
            probes.add(ofAnchor());
        }
        tables.forEach(table -> probes.add(of(table)));
    }

    private Probe ofAnchor() {
        Joins joins = view.joins();
        List<Integer> anchor =
                joins.anchor().stream().map(joins.entity()::indexOf).toList();
        return joins.path().isEmpty()
                ? ofEntityIndex(view.table().name(), view.entityIndexId(), anchor, joins.groupedByKeys())
                : ofEntityIndex(
                        joins.path().get(0).table().name(),
                        view.entityIndexId(joins.path().get(0), IndexSpec.Purpose.MEMBERS),
                        anchor,
                        joins.foundByKeys(joins.path().get(0)));
    }

    private Probe of(EntityTable table) {
        String name = table.table().name();
        if (table.hasSeveralSpellings()) {
            return ofEntityIndex(name, view.entityIndexId(table), table.parts(), table.comparisonKeys());
        }
        return new Probe(
                name,
                "EXISTS (SELECT FROM " + view.catalog().table(name).history() + " WHERE key = r.%1$s AND "
                        + KnownAt.by("batch_id", "r.known", "0") + " OFFSET 0)",
                entity -> {
                    try {
                        return table.table().contract().rowKey(pick(entity, table.parts()));
                    } catch (UserError tooLongForItsKey) {
                        return null;
                    }
                });
    }

    private static Probe ofEntityIndex(String table, int entityIndexId, List<Integer> parts, List<ComparisonKey> keys) {
        return new Probe(
                table,
                new DeltaReader(entityIndexId).wasEntered("r.%1$s", "r.%1$s_bucket", "r.known"),
                entity -> EntityIndex.stored(ComparisonKey.of(keys, Keys.join(pick(entity, parts)))));
    }

    private static List<String> pick(List<String> entity, List<Integer> parts) {
        return parts.stream().map(entity::get).toList();
    }

    /** Whether a result already shows that its entity is known, which spares asking. */
    public boolean isShownBy(FeatureResult result) {
        return !hasOwnTable && result.seen() && view.view().inputs().uses().isEmpty();
    }

    /** Whether an earlier answer shows it. */
    public boolean isSureOf(Asked asked) {
        return !reported
                || (cache.generation().get(new Held(this, asked.entity)) instanceof Long since && since <= asked.known);
    }

    public Uni<Set<Asked>> unknownAmong(Collection<Asked> all) {
        Generation generation = cache.generation();
        List<Asked> asked =
                all.stream().filter(each -> !isSureOf(each)).distinct().toList();
        if (asked.isEmpty()) {
            return Uni.createFrom().item(Set.of());
        }
        BulkRows<Integer> bulk = new BulkRows<>(
                        IntStream.range(0, asked.size()).boxed().toList())
                .integer("i", i -> i)
                .bigint("known", i -> asked.get(i).known);
        List<String> absent = new ArrayList<>();
        for (Probe probe : probes) {
            String column = "p" + absent.size();
            List<@Nullable String> stored = asked.stream()
                    .<@Nullable String>map(each -> probe.stored.apply(Keys.split(each.entity)))
                    .toList();
            bulk.text(column, stored::get)
                    .integer(column + "_bucket", i -> DeltaWriter.bucket(String.valueOf(stored.get(i))));
            absent.add("NOT " + probe.held.formatted(column));
        }
        return bulk.ask(sql, "SELECT i FROM <rows> WHERE " + String.join(" AND ", absent))
                .map(rows ->
                        rows.stream().map(row -> asked.get(row.getInteger(0))).collect(Collectors.toSet()))
                .invoke(unknown -> asked.stream()
                        .filter(each -> !unknown.contains(each))
                        .forEach(each -> generation.put(
                                new Held(this, each.entity), each.known, 200 + 2L * each.entity.length())));
    }

    public Caveat caveat() {
        return new Caveat(
                Caveat.Code.UNKNOWN_ENTITY,
                "No row of " + probes.stream().map(Probe::table).distinct().collect(Collectors.joining(" or "))
                        + " has ever had this entity");
    }
}
