package dev.stichtag.search;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.Redaction;
import dev.stichtag.project.SearchIndex;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Answers searches. Not for the event loop. */
record Searcher(StoreReader store, IndexSnapshots indexSnapshots) {

    /** @param semantics null if the index has no endpoint */
    SearchResult answer(SearchIndex declared, @Nullable SemanticSearch semantics, SearchQuery search) {
        return KnownAt.despiteRewrites(store, () -> find(declared, semantics, search));
    }

    private SearchResult find(SearchIndex declared, @Nullable SemanticSearch semantics, SearchQuery search) {
        if (semantics == null && search.mode() != SearchQuery.Mode.TEXT) {
            throw UserError.unprocessable(
                    "no_embedding",
                    "an index with an embedding endpoint",
                    "that " + declared.name() + " has none",
                    "Give it 'embedding' in stichtag.yaml, or ask with mode=text.");
        }
        PageCursor after = search.after() == null ? null : PageCursor.parse(search.after(), declared.name(), search);
        IndexSnapshots.IndexSnapshot indexSnapshot =
                indexSnapshots.find(declared, after == null ? search.when() : after.when(search.when()));
        ReadSnapshot snapshot = indexSnapshot.snapshot();
        StoredIndex index = indexSnapshot.index();
        requireNoneDropped(index, snapshot.definition().redaction());
        DocumentFinder finder = new DocumentFinder(
                store,
                index,
                snapshot,
                new Filters(index, search.filters(), snapshot.definition().redaction()));
        List<Caveat> remarks = new ArrayList<>();
        Scoring words = Scoring.ofWords(index, search.query());
        List<Match> found = switch (search.mode()) {
            case TEXT -> finder.best(words, after, search.limit() + 1);
            case SEMANTIC -> requireNonNull(semantics).nearest(finder, search, after, search.limit() + 1, remarks);
            case HYBRID ->
                RankFusion.of(
                        List.of(
                                requireNonNull(semantics).nearest(finder, search, null, RankFusion.DEPTH, remarks),
                                finder.best(words, null, RankFusion.DEPTH)),
                        after);
        };
        Hits hits = new Hits(
                store,
                snapshot,
                snapshot.definition().catalog().table(index.table().name()),
                found.subList(0, Math.min(found.size(), search.limit())));
        List<Match> page = hits.matches();
        String next = null;
        if (found.size() > page.size()) {
            Match last = page.get(page.size() - 1);
            next = new PageCursor(snapshot.receipt(), last.digest(), last.key()).text(declared.name(), search);
        }

        Map<UUID, SearchResult.Snippet> snippets =
                Snippets.of(store, index, page.stream().map(Match::digest).toList(), search.query());
        List<Caveat> caveats = new ArrayList<>(hits.caveats());
        caveats.addAll(caveats(indexSnapshot, finder));
        caveats.addAll(remarks);
        return new SearchResult(
                declared.name(), Words.of(search.mode()), hits.describe(snippets), next, caveats, snapshot.time());
    }

    /** Refuses an index from before one of its columns was dropped. */
    private static void requireNoneDropped(StoredIndex index, Redaction redaction) {
        if (!Collections.disjoint(
                redaction.dropped(index.table().name()), index.index().columns())) {
            throw UserError.conflict(
                    "index_has_dropped_column",
                    "an index without dropped columns",
                    "that " + index.index().name() + " had one at that batch",
                    "Ask with as_of alone, once /v1/status shows that the index is rebuilt.");
        }
    }

    private static List<Caveat> caveats(IndexSnapshots.IndexSnapshot indexSnapshot, DocumentFinder finder) {
        List<Caveat> caveats = new ArrayList<>();
        if (finder.any("unknown")) {
            caveats.add(new Caveat(
                    Caveat.Code.UNAVAILABLE_VALUE,
                    "A row has a text or a filter whose value is not known, so it may be missing here"));
        }
        if (finder.any("cut")) {
            caveats.add(new Caveat(
                    Caveat.Code.TEXT_CUT,
                    "Of a row's longer text, only " + SearchText.MAX_CHARACTERS + " characters were searched"));
        }
        if (indexSnapshot.behind()) {
            caveats.add(new Caveat(
                    Caveat.Code.INDEX_BEHIND,
                    "The index lacks what was stored after "
                            + Micros.text(indexSnapshot.snapshot().receipt().storedMicros())));
        }
        return caveats;
    }
}
