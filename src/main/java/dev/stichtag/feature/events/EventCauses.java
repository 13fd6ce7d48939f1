package dev.stichtag.feature.events;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.TableChange;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.store.Batch;
import dev.stichtag.store.outbox.OutboxEvent;
import dev.stichtag.value.Keys;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds the changes of a batch that entities' values rest on. Not for the event loop. */
final class EventCauses {
    private static final Comparator<Found> NEWEST_FIRST = Comparator.comparingLong((Found found) -> -found.eventMicros)
            .thenComparing(found -> found.change.id().key(), Keys::compare)
            .thenComparingInt(found -> -found.change.id().seq());

    private EventCauses() {}

    /** @param arrived whether they came with this batch. If not, the batch only altered their rank or their values */
    record Causes(List<Provenance> listed, long count, boolean arrived) {}

    private record Found(TableChange change, long eventMicros) {}

    private record Blamed(List<TableChange> listed, long count, boolean arrived) {}

    private record IndexedEntity(int entityIndexId, String entity) {}

    /**
     * A change whose step is only rewritten is no cause, unless there is no other.
     *
     * @param timelines for each entity, those that it reads and the batch has changed
     * @param tables by the id of the entity index
     */
    static List<Causes> of(Batch batch, List<Set<TimelineKey>> timelines, Map<Integer, StoredTable> tables) {
        Map<IndexedEntity, Set<Found>> steps = new HashMap<>();
        timelines.stream()
                .flatMap(Set::stream)
                .collect(Collectors.groupingBy(
                        TimelineKey::entityIndexId, Collectors.mapping(TimelineKey::entity, Collectors.toSet())))
                .forEach((id, entities) -> batch.await(new DeltaReader(id)
                        .ofEntities(
                                batch,
                                entities,
                                batch.number() - 1,
                                (entity, delta, number) -> steps.computeIfAbsent(
                                                new IndexedEntity(id, entity), none -> new HashSet<>())
                                        .add(new Found(
                                                new TableChange(
                                                        requireNonNull(tables.get(id)),
                                                        new ChangeId(delta.key(), delta.seq())),
                                                delta.eventMicros())))));
        Set<TableChange> brought = TableChange.storedBy(
                batch,
                steps.values().stream()
                        .flatMap(Set::stream)
                        .map(found -> found.change.record())
                        .collect(Collectors.toSet()));
        Predicate<Found> isNew = found -> brought.contains(found.change.record());
        List<Blamed> all = timelines.stream()
                .map(keys -> {
                    List<Found> own = keys.stream()
                            .flatMap(
                                    key -> steps
                                            .getOrDefault(
                                                    new IndexedEntity(key.entityIndexId(), key.entity()), Set.of())
                                            .stream())
                            .distinct()
                            .toList();
                    boolean arrived = own.stream().anyMatch(isNew);
                    List<Found> blamed = own.stream()
                            .filter(found -> isNew.test(found) == arrived)
                            .sorted(NEWEST_FIRST)
                            .toList();
                    return new Blamed(
                            blamed.stream()
                                    .limit(OutboxEvent.LISTED_CAUSES)
                                    .map(Found::change)
                                    .toList(),
                            blamed.size(),
                            arrived);
                })
                .toList();
        Map<TableChange, Provenance> origins = TableChange.describe(
                batch, all.stream().flatMap(each -> each.listed.stream()).toList());
        return all.stream()
                .map(each -> new Causes(
                        each.listed.stream()
                                .map(change -> requireNonNull(origins.get(change)))
                                .toList(),
                        each.count,
                        each.arrived))
                .toList();
    }
}
