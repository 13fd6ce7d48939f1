package dev.stichtag.history;

import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Op;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Lists versions of a row, lowest first, with the truncates that deleted it. They are outlines: see {@link LargeRecords}.
 *
 * @param read is told of the records from which a key's steps are made
 */
record KeyHistory(
        StoredTable table,
        HistoryRecords outlines,
        VersionOrder ranking,
        Timelines timelines,
        long known,
        BiConsumer<String, List<Version>> read) {
    private static final int FIRST_WIDTH = 8;

    /** The timeline leaves out observations that were never visible, and an auditor must see them too. */
    List<Step> of(List<Version> versions) {
        Map<Integer, Step> steps = new HashMap<>();
        timelines
                .steps(versions, known)
                .forEach(step -> steps.put(step.version().stepSeq(), step));
        List<Step> all = new ArrayList<>();
        for (Version version : ranking.rank(
                versions.stream().filter(each -> each.number() <= known).toList())) {
            Step step = steps.get(version.stepSeq());
            if (version.change().isErasedWhole()) {
                continue;
            }
            if (step != null) {
                all.add(step);
            } else if (version.change().isImported()
                    ? version.change().op() == Op.READ
                    : !version.change().fromLog()) {
                all.add(new Step(
                        version,
                        version.change().eventMicros(),
                        null,
                        RowImage.of(table.contract(), version.change())));
            }
        }
        return all;
    }

    /**
     * The first that were committed by an instant, and follow one.
     *
     * @param after null to start with the lowest
     */
    List<Step> page(String key, @Nullable ChangeId after, int limit, long visibleMicros) {
        Version last = after == null
                ? null
                : await(outlines.named(List.of(after))).values().stream()
                        .flatMap(List::stream)
                        .findFirst()
                        .orElse(null);
        if (after != null && last == null) {
            return List.of();
        }
        TimeOrder place = last == null ? TimeOrder.START : TimeOrder.of(last.change());
        Excerpt.Focus focus = new Excerpt.Focus(key, await(outlines.lastSeq(key, known)), List.of(place), false);
        List<Step> page = new ArrayList<>();
        await(Excerpt.widen(
                outlines,
                ranking,
                focus,
                limit + (long) FIRST_WIDTH,
                excerpt -> excerpt.pivots(List.of(), change -> false).map(pivots -> {
                    List<Version> versions = pivots.enclosing(focus.places());
                    if (versions == null) {
                        return false;
                    }
                    read.accept(key, versions);
                    List<Step> steps = of(versions);
                    Version end = pivots.lastAfter(place);
                    page.clear();
                    steps
                            .subList(
                                    last == null ? 0 : indexAfter(steps, last),
                                    end == null ? steps.size() : indexAfter(steps, end))
                            .stream()
                            .filter(step -> step.version().change().eventMicros() <= visibleMicros)
                            .limit(limit)
                            .forEach(page::add);
                    return page.size() == limit || end == null || end.change().eventMicros() > visibleMicros;
                })));
        return page;
    }

    /** A late change can have taken the step of a truncate away, and then its time tells. */
    private static int indexAfter(List<Step> steps, Version version) {
        int index =
                steps.stream().map(step -> step.version().stepSeq()).toList().indexOf(version.stepSeq());
        TimeOrder place = TimeOrder.of(version.change());
        return index >= 0
                ? index + 1
                : (int) steps.stream()
                        .takeWhile(step -> TimeOrder.of(step.version().change()).compareTo(place) <= 0)
                        .count();
    }

    List<Step> committedAt(String key, long eventMicros) {
        return near(key, List.of(TimeOrder.before(eventMicros), TimeOrder.after(eventMicros)), true).stream()
                .filter(step -> step.version().change().eventMicros() == eventMicros)
                .toList();
    }

    /** Those of these records that are listed. */
    Map<ChangeId, Step> named(Collection<ChangeId> ids) {
        Set<ChangeId> wanted = Set.copyOf(ids);
        Map<ChangeId, Step> found = new HashMap<>();
        BiConsumer<String, List<Step>> keep = (key, steps) -> steps.stream()
                .filter(step -> wanted.contains(Provenance.idOf(key, step)))
                .forEach(step -> found.put(Provenance.idOf(key, step), step));
        List<String> busy = await(NewestRecords.read(
                outlines,
                wanted.stream().map(ChangeId::key).distinct().toList(),
                tail -> -1,
                read.andThen((key, versions) -> keep.accept(key, of(versions)))));
        await(outlines.named(
                        wanted.stream().filter(id -> busy.contains(id.key())).toList()))
                .forEach((key, versions) -> keep.accept(
                        key,
                        near(
                                key,
                                versions.stream()
                                        .map(version -> TimeOrder.of(version.change()))
                                        .toList(),
                                false)));
        return found;
    }

    private List<Step> near(String key, List<TimeOrder> places, boolean between) {
        List<Version> versions = await(Excerpt.knownAt(outlines, ranking, key, known, places, between));
        read.accept(key, versions);
        return of(versions);
    }

    private <T> T await(Uni<T> work) {
        return outlines.sql.await(work);
    }
}
