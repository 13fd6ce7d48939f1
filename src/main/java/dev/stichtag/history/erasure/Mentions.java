package dev.stichtag.history.erasure;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells which {@link Mention}s are of an erased subject, and which of a held one. */
public final class Mentions {
    /** SQL for whether any of the hashed {@link #names} in {@code %1$s} is known to an erasure. It may be another table's. */
    public static final String MAY_BE_ERASED = """
            EXISTS (SELECT FROM erasure_link l WHERE EXISTS (SELECT FROM erased_owner WHERE link_id = l.id AND hash = ANY(%1$s))
                OR EXISTS (SELECT FROM erased_row WHERE link_id = l.id AND hash = ANY(%1$s)))""";
    /** SQL for the hashed names that the erasures under way know. */
    public static final String BEING_ERASED = """
            SELECT hash FROM (SELECT hash, erasure_id FROM erased_owner UNION ALL SELECT hash, erasure_id FROM erased_row) n
            WHERE erasure_id = ANY(ARRAY(SELECT id FROM erasure WHERE state <> 'done' AND state = 'running'))""";

    private final ErasureParts parts;
    private final List<Link> declared;

    public Mentions(ErasureParts parts) {
        this.parts = parts;
        declared = parts.project().subjects().values().stream()
                .flatMap(subject -> Link.of(subject, parts.catalog()).all())
                .toList();
    }

    /** The texts under which an erasure would know it, also one of a subject that is declared only later. */
    public void names(Mention mention, Set<String> names) {
        List<String> compared = new ArrayList<>();
        mention.values().forEach((column, value) -> {
            compared.add(column.comparison().key().of(value));
            names.add(Keys.join(List.of(compared.get(compared.size() - 1))));
        });
        names.add(Keys.join(compared));
        names.add(Keys.join(List.copyOf(mention.values().values())));
        if (compared.size() > 1) {
            for (Link link : declared) {
                Stream.ofNullable(owner(link, mention)).map(link::owner).forEach(names::add);
            }
        }
    }

    private @Nullable StoredTable tableOf(Mention mention) {
        return parts.catalog().tables().get(mention.table().name());
    }

    /** As it is spelled. Null unless the mention names the owner of a row of this link. */
    private @Nullable String owner(Link link, Mention mention) {
        StoredTable table = tableOf(mention);
        return table == null || table.id() != link.tableId() ? null : mention.textOf(link.byIn(table.table()));
    }

    /** Those that name an owner while an erased subject had it, or a row while it was that subject's. Not for the event loop. */
    public Set<Mention> erasedAmong(StoreReader sql, Collection<Mention> mentions) {
        Set<Mention> erased = new HashSet<>();
        for (Link link : Link.read(sql.rows("SELECT * FROM erasure_link"))) {
            Map<Mention, String> owners = texts(mentions, mention -> owner(link, mention));
            owners.replaceAll((mention, spelled) -> link.owner(spelled));
            OwnerSpans spans = new OwnerSpans();
            sql.await(spans.load(sql, link, Set.copyOf(owners.values())));
            owners.forEach((mention, owner) -> {
                if (spans.erasureAt(owner, mention.micros()) != OwnerSpans.NOBODY) {
                    erased.add(mention);
                }
            });
            erased.addAll(erasedRows(sql, link, mentions));
        }
        return erased;
    }

    /** A claimed row may have been somebody else's at the mention's instant, and its version then is intact. */
    private List<Mention> erasedRows(StoreReader sql, Link link, Collection<Mention> mentions) {
        Map<Mention, String> keys = texts(mentions, mention -> {
            StoredTable table = tableOf(mention);
            return table == null || table.id() != link.tableId()
                    ? null
                    : mention.textOf(table.contract().key());
        });
        Set<String> claimed = Set.copyOf(new BulkRows<>(List.copyOf(Set.copyOf(keys.values())), link.id())
                .text("key", key -> key)
                .strings(
                        sql,
                        "SELECT key FROM <rows> WHERE EXISTS (SELECT FROM erased_row WHERE link_id = $1 AND hash = "
                                + ErasureMarks.hash("r.key") + " OFFSET 0)"));
        if (claimed.isEmpty()) {
            return List.of();
        }
        HistoryReader history = new HistoryReader(sql, link.table(parts.catalog()), KnownAt.newest(sql));
        return keys.entrySet().stream()
                .filter(each -> claimed.contains(each.getValue()))
                .filter(each -> {
                    Step step = history.stepsAt(
                                    List.of(each.getValue()), each.getKey().micros())
                            .get(each.getValue());
                    return step == null
                            || step.after() == null
                            || step.version().change().hasErasedValues();
                })
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Those that name a row, or the owner of rows, which a hold covers. Not for the event loop. */
    public Set<Mention> heldAmong(StoreReader sql, Collection<Mention> mentions) {
        HeldRows holds = new HeldRows(parts, sql);
        Set<Mention> held = new HashSet<>();
        for (Link link : holds.areAnyOnSubjects() ? declared : List.<Link>of()) {
            StoredTable table = link.table(parts.catalog());

            List<Map<Mention, String>> namings = new ArrayList<>();
            namings.add(texts(
                    mentions,
                    mention -> table.equals(tableOf(mention))
                            ? mention.textOf(table.contract().key())
                            : null));
            link.children().forEach(child -> namings.add(texts(mentions, mention -> owner(child, mention))));
            for (Map<Mention, String> keys : namings) {
                Set<String> covered =
                        holds.covering(table, Set.copyOf(keys.values())).keySet();
                keys.keySet().stream()
                        .filter(mention -> covered.contains(keys.get(mention)))
                        .forEach(held::add);
            }
        }
        return held;
    }

    /** Whether a hold covers all of one of these tables. Not for the event loop. */
    public Predicate<List<Integer>> heldTables(StoreReader sql) {
        HeldRows holds = new HeldRows(parts, sql);
        return tableIds -> tableIds.stream().anyMatch(id -> holds.onTable(id) != null);
    }

    /** Does work that erases, while no hold can be placed. Not for the event loop. */
    public <T> T inTurn(Function<Batch, T> work) {
        return parts.inTurn(work);
    }

    private static Map<Mention, String> texts(
            Collection<Mention> mentions, Function<Mention, @Nullable String> textOf) {
        Map<Mention, String> texts = new HashMap<>();
        mentions.forEach(mention -> Stream.ofNullable(textOf.apply(mention)).forEach(text -> texts.put(mention, text)));
        return texts;
    }
}
