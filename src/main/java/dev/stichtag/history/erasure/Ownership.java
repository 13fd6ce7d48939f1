package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells which versions of one link's table are an erased subject's. A row is <em>claimed</em> from the first version that
 * names an owner while the subject has it, and stays so for as long as it names that owner. Merely reading a row again
 * claims nothing. It must be shown all versions of interest before it is asked.
 */
final class Ownership {
    /** In place of an owner that a version does not tell. No key is spelled so. */
    private static final String UNKNOWN = Keys.TABLE;

    final Link link;

    /** Null for whole rows. */
    final @Nullable ErasedColumns columns;

    private final StoredTable table;
    private final int @Nullable [] by;
    private final OwnerSpans spans;
    private final Set<String> askedOwners = new HashSet<>();
    private final Set<Naming> asked = new HashSet<>();
    private final Map<Naming, Claim> stored = new HashMap<>();
    private final Map<Naming, Claim> changed = new HashMap<>();
    private final Map<Naming, Long> firstNamed = new HashMap<>();

    /** The earliest claim of each key, under any owner. */
    private final Map<String, Claim> storedKeys = new HashMap<>();

    private @Nullable Map<String, Claim> claimedKeys;
    private final OwnerSpans handedOn = new OwnerSpans();

    private record Naming(String key, String owner) {}

    private record Claim(long fromMicros, long erasureId) {
        static final Claim NONE = new Claim(Long.MAX_VALUE, OwnerSpans.NOBODY);

        Claim or(Claim other) {
            return other.fromMicros < fromMicros ? other : this;
        }
    }

    /** @param spans those that are known without the store */
    Ownership(Link link, StoredTable table, OwnerSpans spans) {
        this.link = link;
        this.table = table;
        this.spans = spans;
        columns = link.columns() == null ? null : ErasedColumns.of(table.table(), link.columns());
        List<Column> found = link.byIn(table.table());
        by = found == null ? null : table.contract().indexesOf(found);
    }

    /** As it is spelled. Null if it is null, and {@link #UNKNOWN} if the change does not tell. */
    @Nullable
    String spelledOwner(Change change) {
        Change row = change.op() == Op.DELETE && link.depth() > 0 ? Change.ofStated(change.rowBefore()) : change;
        RowImage image = RowImage.of(table.contract(), row);
        return by == null || !IntStream.of(by).allMatch(image::isKnown) ? UNKNOWN : image.entity(by);
    }

    private @Nullable Naming naming(Change change) {
        String owner = change.op() == Op.TRUNCATE || change.isErasedWhole() ? null : spelledOwner(change);
        return owner == null ? null : new Naming(change.key(), owner.equals(UNKNOWN) ? UNKNOWN : link.owner(owner));
    }

    /** The owner that an update has taken its row from. */
    private @Nullable Naming namingBefore(Change change) {
        return change.op() != Op.UPDATE || change.evidence().before() == null
                ? null
                : naming(change.with(change.rowBefore(), Set.of(), null));
    }

    /** Reads what the store knows of these changes' owners and rows, and then notes them. */
    Uni<Void> read(StoreReader sql, List<Change> changes) {
        List<Naming> namings = changes.stream()
                .flatMap(change -> Stream.of(naming(change), namingBefore(change)))
                .filter(Objects::nonNull)
                .filter(asked::add)
                .toList();
        boolean byKey = columns == null || link.handsOn();
        return spans.load(
                        sql,
                        link,
                        namings.stream()
                                .map(Naming::owner)
                                .filter(askedOwners::add)
                                .toList())
                .chain(() -> new BulkRows<>(
                                namings.stream()
                                        .filter(each -> byKey
                                                || each.owner.equals(UNKNOWN)
                                                || spans.owners().contains(each.owner))
                                        .toList(),
                                link.id())
                        .text("key", Naming::key)
                        .text("owner", Naming::owner)
                        .ask(
                                sql,
                                "SELECT r.*, e.from_us, e.erasure_id, e.owner_hash = %s AS same FROM <rows>, LATERAL (SELECT * FROM erased_row WHERE link_id = $1 AND hash = %s OFFSET 0) e"
                                        .formatted(ErasureMarks.hash("owner"), ErasureMarks.hash("r.key"))))
                .invoke(rows -> {
                    for (Row row : rows) {
                        Claim claim = new Claim(row.getLong("from_us"), row.getLong("erasure_id"));
                        storedKeys.merge(row.getString("key"), claim, Claim::or);
                        if (row.getBoolean("same")) {
                            stored.put(new Naming(row.getString("key"), row.getString("owner")), claim);
                        }
                    }
                    note(changes);
                })
                .replaceWithVoid();
    }

    void note(List<Change> changes) {
        claimedKeys = null;
        for (Change change : spans.owners().isEmpty() ? List.<Change>of() : changes) {
            Naming naming = naming(change);
            if (naming != null && spans.owners().contains(naming.owner)) {
                firstNamed.merge(naming, change.eventMicros(), Math::min);
                if (change.fromLog() || change.isImported()) {
                    changed.merge(naming, claimAt(naming, change.eventMicros()), Claim::or);
                }
            }
        }
    }

    private Claim claimAt(Naming naming, long micros) {
        long erasureId = spans.erasureAt(naming.owner, micros);
        return erasureId == OwnerSpans.NOBODY ? Claim.NONE : new Claim(micros, erasureId);
    }

    private Claim claimOf(Naming naming) {
        Long first = firstNamed.get(naming);
        return stored.getOrDefault(naming, Claim.NONE)
                .or(changed.getOrDefault(naming, Claim.NONE))
                .or(first == null ? Claim.NONE : claimAt(naming, first));
    }

    private Map<String, Claim> claimedKeys() {
        Map<String, Claim> keys = claimedKeys;
        if (keys == null) {
            keys = new HashMap<>(storedKeys);
            for (Naming naming : firstNamed.keySet()) {
                keys.merge(naming.key, claimOf(naming), Claim::or);
            }
            keys.values().removeIf(Claim.NONE::equals);
            claimedKeys = keys;
        }
        return keys;
    }

    /** The keys that are or were claimed. */
    Set<String> keys() {
        return claimedKeys().keySet();
    }

    /** The keys whose earlier records decide whether the readings that it was shown claim them. */
    List<String> undecidedKeys() {
        return firstNamed.keySet().stream()
                .filter(naming -> spans.isShared(naming.owner) && !stored.containsKey(naming))
                .map(Naming::key)
                .distinct()
                .toList();
    }

    boolean wasStored(String key) {
        return storedKeys.containsKey(key);
    }

    /** The erasure that a version falls under, or {@link OwnerSpans#NOBODY}. */
    long erasureOf(Change change) {
        Naming naming = keys().contains(change.key()) ? naming(change) : null;
        Claim claim = naming == null
                ? Claim.NONE
                : !naming.owner.equals(UNKNOWN)
                        ? claimOf(naming)
                        : change.op() == Op.DELETE ? Claim.NONE : claimedKeys().getOrDefault(naming.key, Claim.NONE);
        return claim.fromMicros <= change.eventMicros() ? claim.erasureId : OwnerSpans.NOBODY;
    }

    /** Whether what a change says of the row before it may be the subject's. */
    boolean ownsRowBefore(Change change) {
        if (change.evidence().before() == null || (spans.owners().isEmpty() && storedKeys.isEmpty())) {
            return false;
        }
        Naming before = change.op() == Op.DELETE ? naming(change) : namingBefore(change);
        return before != null
                && (before.owner.equals(UNKNOWN)
                        ? keys().contains(change.key())
                        : claimOf(before).fromMicros <= change.eventMicros()
                                || claimAt(before, change.eventMicros()).fromMicros <= change.eventMicros());
    }

    /** @param rest what other links have left of the change */
    Change erase(Change change, Change rest) {
        if (erasureOf(change) != OwnerSpans.NOBODY) {
            return columns == null || rest.isErasedWhole() ? rest.erasedWhole() : columns.erase(rest);
        }
        return !ownsRowBefore(change)
                ? rest
                : columns == null ? rest.with(rest.values(), rest.unavailable(), null) : columns.eraseBefore(rest);
    }

    /** Notes whose a claimed row is from each of these versions on, for the rows that name it. */
    void handOn(List<Change> changes) {
        for (Change change : link.handsOn() ? changes : List.<Change>of()) {
            boolean tells = !change.op().removes()
                    && !change.isErasedWhole()
                    && (!change.hasErasedValues() || naming(change) != null);
            if (tells && keys().contains(change.key())) {
                handedOn.add(link.children().get(0).owner(change.key()), change.eventMicros(), erasureOf(change));
            }
        }
    }

    /** Says that a row was somebody else's before its claim. */
    void handOnFromAnother(String key) {
        handedOn.add(
                link.children().get(0).owner(key),
                requireNonNull(claimedKeys().get(key)).fromMicros - 1,
                OwnerSpans.NOBODY);
    }

    OwnerSpans handedOn() {
        return handedOn;
    }

    /** Stores its new claims, and what it has handed on. */
    void store(Batch batch) {
        new BulkRows<>(
                        firstNamed.keySet().stream()
                                .filter(naming -> !claimOf(naming).equals(stored.getOrDefault(naming, Claim.NONE)))
                                .toList(),
                        link.id())
                .text("key", Naming::key)
                .text("owner", Naming::owner)
                .bigint("from_us", naming -> claimOf(naming).fromMicros)
                .bigint("erasure_id", naming -> claimOf(naming).erasureId)
                .send(batch, """
                        INSERT INTO erased_row AS e SELECT $1, from_us, erasure_id, %s, %s FROM <rows> ORDER BY 4, 5
                        ON CONFLICT (link_id, hash, owner_hash) DO UPDATE SET from_us = least(e.from_us, excluded.from_us)""".formatted(ErasureMarks.hash("key"), ErasureMarks.hash("owner")));
        link.children().forEach(child -> handedOn.store(batch, child));
    }

    static boolean isUnknown(String owner) {
        return owner.equals(UNKNOWN);
    }

    /** Those of these texts that are or were an erased subject's owners. */
    Uni<Set<String>> erasedOwners(StoreReader sql, Collection<String> texts) {
        return spans.load(sql, link, texts)
                .map(loaded -> texts.stream().filter(spans.owners()::contains).collect(Collectors.toSet()));
    }
}
