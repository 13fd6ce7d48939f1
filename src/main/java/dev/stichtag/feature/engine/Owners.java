package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.aggregate.Multiset;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.project.view.Joins;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.value.CompactMap;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Keys;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The entities of a view's own index whose rows make up one of the view's entities: a customer's cards. Walking the path of
 * lookups backwards gives every owner that it has ever had, and looking forwards from those decides.
 */
public final class Owners {
    private final ServedView view;
    private final Joins joins;
    private final long visibleMicros;
    private final long known;
    private final String anchor;
    private @Nullable List<String> candidates;

    /** The features of a view mostly open the same. */
    private final Map<String, @Nullable Owner> opened = new CompactMap<>(2);

    /**
     * @param shared what all its rows look up alike
     * @param lookedUp the timelines of that
     */
    record Owner(FeaturePlan plan, EntityTimeline timeline, JoinedRow shared, List<EntityTimeline> lookedUp) {}

    /** For no entity in particular. */
    public Owners(ServedView view, long visibleMicros, long known) {
        this(view, ",".repeat(view.joins().entity().size() - 1), visibleMicros, known);
    }

    /** @param entity by its comparison key */
    public Owners(ServedView view, String entity, long visibleMicros, long known) {
        this.view = view;
        this.visibleMicros = visibleMicros;
        this.known = known;
        joins = view.joins();
        List<String> parts = joins.anchor().size() == joins.entity().size() ? null : Keys.split(entity);
        anchor = parts == null
                ? entity
                : Keys.join(joins.anchor().stream()
                        .map(column -> parts.get(joins.entity().indexOf(column)))
                        .toList());
    }

    /** A feature's timelines of all owners that some entities have ever had. Not for the event loop. */
    public static List<TimelineKey> timelinesOf(FeaturePlan plan, Set<String> entities, long known, Fetcher fetcher) {
        return fetcher.apart(page -> entities.stream()
                .flatMap(entity -> new Owners(plan.view, entity, Long.MAX_VALUE, known).candidates(page).stream())
                .distinct()
                .map(plan::timelineOf)
                .toList());
    }

    /** All that it has had. */
    public List<String> candidates(Fetcher fetcher) {
        return candidates(fetcher, new Findings());
    }

    List<String> candidates(Fetcher fetcher, Findings findings) {
        int misses = fetcher.misses();
        List<String> found =
                candidates != null ? candidates : walk(List.of(EntityIndex.stored(anchor)), 0, fetcher, findings);
        candidates = fetcher.misses() == misses ? found : null;
        return found;
    }

    boolean isAt(Frame frame) {
        return visibleMicros == frame.visibleMicros() && known == frame.known();
    }

    /** Those that lead to these keys of a lookup that needs no {@link Reference}. Not for the event loop. */
    public List<String> of(Lookup lookup, List<String> keys, Fetcher fetcher) {
        return joins.isByOwner(lookup)
                ? keys
                : fetcher.apart(part -> walk(keys, joins.path().indexOf(lookup) + 1, part, new Findings()));
    }

    /**
     * The entities that rows of some owners are part of. Not for the event loop.
     *
     * @param moved which of the rows count, by the instant of any of their moves
     */
    public Set<String> entities(List<String> owners, LongPredicate moved, Fetcher fetcher) {
        Set<String> entities = new HashSet<>();
        if (joins.ownerDecidesEntity()) {
            owners.forEach(
                    owner -> fetcher.apart(part -> entity(owner, null, part)).ifPresent(entities::add));
        } else {
            fetcher.forEachChunk(
                    owners.stream().map(view::versionsOf).toList(),
                    leaf -> true,
                    (timeline, chunk, part) -> IntStream.range(0, chunk.moveCount())
                            .filter(move -> chunk.batchOf(move) <= known && moved.test(chunk.instantOf(move)))
                            .boxed()
                            .flatMap(move ->
                                    entity(timeline.key().entity(), chunk.row(chunk.rowOf(move)), part).stream())
                            .toList(),
                    entities::addAll);
        }
        return entities;
    }

    private Optional<String> entity(String owner, @Nullable TimelineRow own, Fetcher fetcher) {
        List<LookupPlan> lookups = view.entityLookups();
        JoinedRow row = JoinedRow.of(own, lookups);
        lookups.forEach(lookup -> lookup.find(row, owner, visibleMicros, known, fetcher));
        return Optional.ofNullable(row.entity(joins.entity()));
    }

    private List<String> walk(List<String> start, int step, Fetcher fetcher, Findings findings) {
        List<String> entities = start;
        for (int next = step; next < joins.path().size(); next++) {
            Lookup lookup = joins.path().get(next);
            Set<String> members = new LinkedHashSet<>();
            fetcher.inPages(entities, (page, some) -> members(lookup, some, page, findings), members::addAll);
            entities = List.copyOf(members);
        }
        return entities;
    }

    private List<String> members(Lookup lookup, List<String> entities, Fetcher fetcher, Findings findings) {
        List<String> members = new ArrayList<>();
        for (String entity : entities) {
            EntityTimeline timeline = fetcher.timeline(view.membersOf(lookup, entity));
            if (timeline != null) {
                findings.add(timeline.marks().at(visibleMicros, known));
                Multiset keys = new Multiset();
                timeline.forEachLeaf(leaf -> addKeys(fetcher.chunk(leaf), lookup, keys));
                keys.elements().forEach(key -> members.add((String) key));
            }
        }
        return members;
    }

    private void addKeys(Chunk chunk, Lookup lookup, Multiset keys) {
        int[] weights = chunk.weights(visibleMicros, known);
        for (int row = 0; row < weights.length; row++) {
            if (weights[row] != 0) {
                keys.add(EntityIndex.stored(ComparisonKey.of(view.plan(lookup).keys(), chunk.key(row))), weights[row]);
            }
        }
    }

    /**
     * Null if a candidate is in another entity, and while something is missing.
     *
     * @param keep whether to hold on to it for the next feature
     */
    @Nullable
    Owner open(String candidate, FeaturePlan plan, Fetcher fetcher, boolean keep) {
        Owner owner = opened.get(candidate);
        if (owner != null && owner.plan.kind == plan.kind && owner.plan.sharedLookups.equals(plan.sharedLookups)) {
            return owner;
        }
        JoinedRow shared = resolve(candidate, plan, fetcher);
        EntityTimeline timeline = shared == null ? null : fetcher.timeline(plan.timelineOf(candidate));
        if (shared == null || timeline == null) {
            return null;
        }
        List<EntityTimeline> lookedUp = new ArrayList<>(plan.sharedLookups.size());
        for (FoundRow found : shared.found()) {
            if (found != null && found.key() != null) {
                lookedUp.add(requireNonNull(fetcher.timeline(found.key())));
            }
        }
        owner = new Owner(plan, timeline, shared, lookedUp);
        if (keep) {
            opened.put(candidate, owner);
        }
        return owner;
    }

    /** What all rows of a candidate look up alike. Null if that puts it in another entity, and while something is missing. */
    @Nullable
    JoinedRow resolve(String owner, FeaturePlan plan, Fetcher fetcher) {
        JoinedRow shared = JoinedRow.of(null, plan.sharedLookups);
        for (LookupPlan lookup : plan.sharedLookups) {
            if (lookup.find(shared, owner, visibleMicros, known, fetcher) == null) {
                return null;
            }
        }
        boolean decided =
                !joins.path().isEmpty() && view.plan(joins.path().get(0)).isSameForOwner();
        return !decided || anchor.equals(shared.entity(joins.anchor())) ? shared : null;
    }
}
