package dev.stichtag.search;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.RowCaveats;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Fields;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;

/** Describes the matches of one page. Their values come from history, so the index holds none but those it needs. */
final class Hits {
    private final StoreReader sql;
    private final ReadSnapshot snapshot;
    private final StoredTable table;
    private final HistoryReader reader;
    private final List<Match> matches;
    private final Map<String, Step> steps = new HashMap<>();

    Hits(StoreReader sql, ReadSnapshot snapshot, StoredTable table, List<Match> found) {
        this.sql = sql;
        this.snapshot = snapshot;
        this.table = table;
        reader = new HistoryReader(sql, table, snapshot.known());
        Map<String, Step> outlines = new HashMap<>(reader.outlinesAt(
                found.stream()
                        .filter(match -> match.deletedSeq() == null)
                        .map(Match::key)
                        .toList(),
                snapshot.visibleMicros()));
        reader.outlinesOf(found.stream()
                        .filter(match -> match.deletedSeq() != null)
                        .map(match -> new ChangeId(match.key(), match.seq()))
                        .toList())
                .forEach((id, step) -> outlines.put(id.key(), step));
        reader.pageOfRows(found.stream()
                        .map(match -> requireNonNull(outlines.get(match.key())))
                        .toList())
                .forEach(step -> steps.put(step.version().change().key(), step));
        matches = found.subList(0, steps.size());
    }

    /** The first of those found, as many as fit. */
    List<Match> matches() {
        return matches;
    }

    List<SearchResult.Hit> describe(Map<UUID, SearchResult.Snippet> snippets) {
        List<ChangeId> ids = new ArrayList<>();
        for (Match match : matches) {
            Stream.of(match.seq(), match.deletedSeq())
                    .filter(Objects::nonNull)
                    .forEach(seq -> ids.add(new ChangeId(match.key(), seq)));
        }
        Map<ChangeId, Provenance> origins = Provenance.of(sql, table, ids);
        List<SearchResult.Hit> hits = new ArrayList<>();
        for (Match match : matches) {
            Fields values = snapshot.definition()
                    .redaction()
                    .row(table.name(), image(match).toJson());
            Integer deleted = match.deletedSeq();
            hits.add(new SearchResult.Hit(
                    match.key(),
                    match.score(),
                    values,
                    requireNonNull(snippets.get(match.digest())),
                    requireNonNull(origins.get(new ChangeId(match.key(), match.seq()))),
                    deleted != null,
                    deleted == null ? null : origins.get(new ChangeId(match.key(), deleted))));
        }
        return hits;
    }

    private RowImage image(Match match) {
        return requireNonNull(requireNonNull(steps.get(match.key())).after(), "The index agrees with history");
    }

    /** Those of the table and of these rows. A quarantined change of any row could have been a hit. */
    List<Caveat> caveats() {
        return new RowCaveats(snapshot, table, snapshot.visibleMicros(), column -> true)
                .of(RowCaveats.Subject.TABLE, reader.marks(snapshot.visibleMicros()), steps.values());
    }
}
