package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.history.index.PackedRow;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.DerivedInputs;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.Reference;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the entities of a view whose values some deltas may have changed, back through its lookups and uses. Not for the event loop.
 *
 * @param sql sees the deltas
 */
public record AffectedEntities(StoreReader sql, Fetcher fetcher, Changed changed) {

    /** The entities of an entity index that have got deltas, each with the earliest instant that those concern. */
    public interface Changed {
        Map<String, Long> in(int entityIndexId);
    }

    /** By their comparison keys. */
    public Set<String> of(ServedView view, List<TypedFeature> features) {
        Set<TypedFeature> stored = new HashSet<>();
        Map<String, Set<TypedFeature>> used = new HashMap<>();
        features.forEach(typed -> collect(view, typed, stored, used));
        Map<@Nullable Lookup, Map<String, Long>> named = new HashMap<>();
        Set<String> entities = new HashSet<>();
        used.forEach((name, theirs) -> {
            DerivedInputs.Use use = view.use(name);
            Set<String> others = of(view.used(name), List.copyOf(theirs));
            Reference reference = Reference.of(view.view(), use, view.used(name).view());
            if (reference != null) {
                follow(view, reference, always(others), named);
                return;
            }
            List<Integer> parts = view.view().entityNames().stream()
                    .map(column -> use.entity().indexOf(Operand.of(Operand.Kind.ENTITY, column)))
                    .toList();
            others.forEach(other -> entities.add(view.compared(pick(other, parts))));
        });
        entities.addAll(PossibleJoins.entitiesOf(
                view,
                owners(
                        view,
                        view.joins()
                                .lookups(stored.stream()
                                        .map(TypedFeature::feature)
                                        .toList()),
                        named),
                fetcher));
        return entities;
    }

    private static void collect(
            ServedView view, TypedFeature typed, Set<TypedFeature> stored, Map<String, Set<TypedFeature>> used) {
        if (!stored.add(typed)) {
            return;
        }
        for (Operand operand : typed.feature().operands()) {
            if (operand.kind() == Operand.Kind.FEATURE) {
                collect(view, view.feature(operand.name()), stored, used);
            } else if (operand.kind() == Operand.Kind.USED) {
                used.computeIfAbsent(operand.use(), none -> new HashSet<>())
                        .add(view.used(operand.use()).feature(operand.name()));
                view.use(operand.use()).entity().stream()
                        .filter(part -> part.kind() == Operand.Kind.FEATURE)
                        .forEach(part -> collect(view, view.feature(part.name()), stored, used));
            }
        }
    }

    /** The owners whose rows have changed, or may look up one that has. */
    public List<String> owners(ServedView view, List<Lookup> lookups) {
        return owners(view, lookups, new HashMap<>());
    }

    /** @param named by lookup the keys, and under null the owners, that count as changed already */
    private List<String> owners(ServedView view, List<Lookup> lookups, Map<@Nullable Lookup, Map<String, Long>> named) {
        Map<String, Long> owners = named.computeIfAbsent(null, none -> new HashMap<>());
        owners.putAll(changed.in(view.entityIndexId()));
        for (int i = lookups.size() - 1; i >= 0; i--) {
            Lookup lookup = lookups.get(i);
            Map<String, Long> keys = new HashMap<>(changed.in(view.plan(lookup).entityIndexId()));
            keys.putAll(named.getOrDefault(lookup, Map.of()));
            Reference reference = Reference.of(view.view(), lookup);
            if (reference != null) {
                follow(view, reference, keys, named);
            } else {
                owners.putAll(always(ownersOf(view, lookup, List.copyOf(keys.keySet()))));
            }
        }
        return owners.keySet().stream().sorted().toList();
    }

    /** Of keys of a lookup that needs no {@link Reference}. */
    private List<String> ownersOf(ServedView view, Lookup lookup, List<String> keys) {
        return new Owners(view, Long.MAX_VALUE, Long.MAX_VALUE).of(lookup, keys, fetcher);
    }

    private void follow(
            ServedView view,
            Reference reference,
            Map<String, Long> targets,
            Map<@Nullable Lookup, Map<String, Long>> named) {
        if (targets.isEmpty()) {
            return;
        }
        Integer indexId = view.entityIndexId(reference);
        Lookup holder = indexId == null ? null : reference.holder();
        Map<String, Long> found = named.computeIfAbsent(holder, none -> new HashMap<>());
        if (indexId == null) {
            new DeltaReader(view.entityIndexId()).entities(sql).forEach(entity -> found.put(entity, Long.MIN_VALUE));
            return;
        }
        List<ComparisonKey> keys = holder == null ? view.joins().groupedByKeys() : holder.comparisonKeys();
        ColumnReference at = reference.at();
        DeltaReader index = new DeltaReader(indexId);
        List<String> columns = sql.await(index.columns(sql));
        int time = at == null ? -1 : columns.indexOf(at.column().name());
        Map<String, String> least = new HashMap<>();
        targets.forEach((target, micros) -> least.merge(
                EntityIndex.stored(pick(target, reference.parts())),
                at == null ? "" : since(at, micros),
                BinaryOperator.minBy(Comparator.<String>naturalOrder())));
        DeltaReader.Sink referring = (entity, delta, number) -> {
            PackedRow row = delta.after();
            String when = row == null ? null : time < 0 ? "" : row.value(time);
            if (row != null && when != null && when.compareTo(requireNonNull(least.get(entity))) >= 0) {
                (holder != null
                                ? Stream.of(delta.key())
                                : view.joins().groupings().stream()
                                        .map(each -> EntityIndex.entityOf(row, columns, each))
                                        .filter(Objects::nonNull))
                        .forEach(referrer ->
                                found.put(EntityIndex.stored(ComparisonKey.of(keys, referrer)), Long.MIN_VALUE));
            }
        };
        sql.await(
                time < 0
                        ? index.ofEntities(sql, least.keySet(), 0, referring)
                        : index.since(sql, least, time, referring));
    }

    /** Text that no time of the column from this instant on sorts before, in whatever zone it is read. */
    private static String since(ColumnReference at, long micros) {
        if (micros <= 0) {
            return "";
        }
        Instant instant = Micros.instant(micros);
        return at.type().kind() == ColumnType.Kind.INSTANT
                ? instant.toString().substring(0, "2026-03-04T13:05:00".length())
                : LocalDate.ofInstant(instant, ZoneOffset.MIN).toString();
    }

    private static String pick(String entity, List<Integer> parts) {
        List<String> all = Keys.split(entity);
        return all.size() == 1 ? entity : Keys.join(parts.stream().map(all::get).toList());
    }

    private static Map<String, Long> always(Collection<String> entities) {
        return entities.stream().collect(Collectors.toMap(entity -> entity, entity -> Long.MIN_VALUE, Math::min));
    }
}
