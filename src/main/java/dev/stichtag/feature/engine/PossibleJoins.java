package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.project.view.Lookup;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that one row may look up at any instant, and the entities and times that this may give it. Some never come about. */
public final class PossibleJoins {
    public final Set<LookupPlan.Sought> sought = new HashSet<>();
    public final Set<String> entities = new HashSet<>();
    public final Set<Long> places = new HashSet<>();

    private final ServedView view;
    private final List<LookupPlan> lookups;
    private final @Nullable FeaturePlan plan;
    private final String owner;
    private final Fetcher fetcher;

    /** @param plan null for the entities alone */
    private PossibleJoins(
            ServedView view, List<LookupPlan> lookups, @Nullable FeaturePlan plan, String owner, Fetcher fetcher) {
        this.view = view;
        this.lookups = lookups;
        this.plan = plan;
        this.owner = owner;
        this.fetcher = fetcher;
    }

    public static PossibleJoins of(FeaturePlan plan, TimelineRow row, String owner, Fetcher fetcher) {
        return new PossibleJoins(plan.view, plan.lookups, plan, owner, fetcher).explore(row);
    }

    /** Every entity that rows of these owners may have been part of. Not for the event loop. */
    static Set<String> entitiesOf(ServedView view, List<String> owners, Fetcher fetcher) {
        if (!view.joins().namesEntity()) {
            return new HashSet<>(owners);
        }
        List<LookupPlan> lookups = view.entityLookups();
        Set<String> entities = new HashSet<>();
        if (view.joins().ownerDecidesEntity()) {
            fetcher.apart(whole -> {
                whole.inPages(
                        owners,
                        (page, some) -> some.stream()
                                .flatMap(owner -> new PossibleJoins(view, lookups, null, owner, page)
                                        .explore(null).entities.stream())
                                .toList(),
                        entities::addAll);
                return entities;
            });
        } else {
            fetcher.forEachChunk(
                    owners.stream().map(view::versionsOf).toList(),
                    leaf -> true,
                    (timeline, chunk, part) -> IntStream.range(0, chunk.size())
                            .boxed()
                            .flatMap(row -> new PossibleJoins(
                                            view, lookups, null, timeline.key().entity(), part)
                                    .explore(chunk.row(row)).entities.stream())
                            .collect(Collectors.toSet()),
                    entities::addAll);
        }
        return entities;
    }

    private PossibleJoins explore(@Nullable TimelineRow row) {
        explore(JoinedRow.of(row, lookups), 0);
        return this;
    }

    private void explore(JoinedRow row, int next) {
        if (next == lookups.size()) {
            Stream.ofNullable(
                            view.joins().namesEntity() ? row.entity(view.joins().entity()) : owner)
                    .forEach(entities::add);
            if (plan != null) {
                places.add(plan.place(row, fetcher));
            }
            return;
        }
        Lookup lookup = lookups.get(next).lookup();
        LookupPlan.Sought wanted = lookups.get(next).sought(row, owner, fetcher);
        row.found()[lookup.index()] = null;
        explore(row, next + 1);
        if (wanted != null) {
            sought.add(wanted);
            for (TimelineRow version : leadsOn(lookup) ? versions(wanted.key()) : List.<TimelineRow>of()) {
                row.found()[lookup.index()] = new FoundRow(wanted.key(), 0, version, 0, 0, 0, 0);
                explore(row, next + 1);
            }
        }
    }

    /** Whether its row decides another lookup, the entity or the time. */
    private boolean leadsOn(Lookup lookup) {
        return Stream.of(
                        lookups.stream().flatMap(each -> each.lookup().references().stream()),
                        view.joins().entity().stream(),
                        Stream.ofNullable(
                                plan == null ? null : plan.typed.feature().time()))
                .flatMap(columns -> columns)
                .anyMatch(column -> lookup.equals(column.lookup()));
    }

    /** One for each set of values. */
    private Collection<TimelineRow> versions(TimelineKey key) {
        Map<TimelineRow.@Nullable Image, TimelineRow> versions = new HashMap<>();
        EntityTimeline timeline = fetcher.timeline(key);
        if (timeline != null) {
            timeline.forEachLeaf(leaf -> {
                Chunk chunk = fetcher.chunk(leaf);
                IntStream.range(0, chunk.size())
                        .mapToObj(chunk::row)
                        .forEach(version -> versions.put(version.after(), version));
            });
        }
        return versions.values();
    }
}
