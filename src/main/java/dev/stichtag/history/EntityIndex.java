package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.index.Delta;
import dev.stichtag.history.index.PackedRow;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.project.view.Roles;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.value.ByteWriter;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table's steps, arranged by an entity and cut down to the columns that its views read. */
public final class EntityIndex {

    private static final int LONGEST_ENTITY = 500;
    /** In the place of a column. */
    private static final int ROLE = Integer.MIN_VALUE;

    private final int id;
    private final StoredTable table;
    private final List<Side> sides;
    private final int[] read;
    private final List<ComparisonKey> keys;
    private final int[] columns;

    /** One way in which a row belongs to an entity. An index without roles has one. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Side(@Nullable String role, int[] entity) {}

    EntityIndex(
            int id,
            StoredTable table,
            List<String> entity,
            List<ComparisonKey> keys,
            List<String> columns,
            List<String> roles) {
        this.keys = keys;
        this.id = id;
        this.table = table;
        int[] all = entity.stream().mapToInt(table.contract()::indexOf).toArray();
        sides = roles.isEmpty()
                ? List.of(new Side(null, all))
                : IntStream.range(0, roles.size())
                        .mapToObj(i ->
                                new Side(roles.get(i), Arrays.copyOfRange(all, i * keys.size(), (i + 1) * keys.size())))
                        .toList();
        this.columns = columns.stream()
                .mapToInt(name -> !roles.isEmpty() && name.equals(Roles.COLUMN)
                        ? ROLE
                        : table.contract().indexOf(name))
                .toArray();
        read = IntStream.concat(IntStream.of(all), IntStream.of(this.columns))
                .filter(index -> index != ROLE)
                .toArray();
    }

    public int id() {
        return id;
    }

    public StoredTable table() {
        return table;
    }

    /** An entity's text as deltas hold it. One too long for an index is replaced by its hash. */
    public static String stored(String entity) {
        return entity.length() <= LONGEST_ENTITY ? entity : Keys.digest(entity);
    }

    public List<String> entitiesOf(RowImage image) {
        return sides.stream()
                .map(side -> entityOf(image, side))
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    private @Nullable String entityOf(@Nullable RowImage image, Side side) {
        String text = image == null ? null : image.entity(side.entity);
        return text == null ? null : stored(ComparisonKey.of(keys, text));
    }

    /** Whether a change tells all that this entity index needs, without the version before. */
    boolean isServedBy(Change change) {
        RowImage image = RowImage.of(table.contract(), change);
        return IntStream.of(read).noneMatch(image::isUnchanged);
    }

    /** Whether a change has lost a value by erasure that this entity index would hold. */
    public boolean readsErased(Change change) {
        return IntStream.of(read)
                .anyMatch(
                        i -> change.hasErased(table.contract().columns().get(i).identity()));
    }

    /** The text of the entity that some columns of a stored row name, or null if one of them is null. */
    public static @Nullable String entityOf(PackedRow row, List<String> columns, List<Column> entity) {
        List<String> parts = new ArrayList<>(entity.size());
        for (Column column : entity) {
            String value = row.value(columns.indexOf(column.name()));
            if (value == null) {
                return null;
            }
            parts.add(Values.keyPart(column.type(), value));
        }
        return Keys.join(parts);
    }

    /** A step is one delta, or two if it moves the row to another entity. The sink takes each after its entity. */
    void deltasOf(String key, Step step, ByteWriter scratch, BiConsumer<String, Delta> sink) {
        for (Side side : sides) {
            deltasOf(side, key, step, scratch, sink);
        }
    }

    private void deltasOf(Side side, String key, Step step, ByteWriter scratch, BiConsumer<String, Delta> sink) {
        Step.Held held = step.before();
        String from = held == null ? null : entityOf(held.image(), side);
        String to =
                step.after() == null && !step.version().change().isErasedWhole() ? from : entityOf(step.after(), side);
        if (held == null && step.after() == null) {
            to = entityOf(RowImage.of(table.contract(), step.version().change()), side);
        }
        Delta.State was = held == null ? Delta.State.ABSENT : held.alive() ? Delta.State.ALIVE : Delta.State.DELETED;
        if (from != null && !from.equals(to)) {
            sink.accept(from, delta(side, key, step, was, Delta.State.ABSENT, null, scratch));
        }
        if (from == null || !from.equals(to)) {
            was = was == Delta.State.ALIVE ? Delta.State.ELSEWHERE : Delta.State.ABSENT;
        }
        if (to != null) {
            Delta.State becomes =
                    step.after() != null ? Delta.State.ALIVE : was == Delta.State.ABSENT ? was : Delta.State.DELETED;
            sink.accept(to, delta(side, key, step, was, becomes, step.op(), scratch));
        }
    }

    private Delta delta(
            Side side,
            String key,
            Step step,
            Delta.State was,
            Delta.State becomes,
            @Nullable Op op,
            ByteWriter scratch) {
        Step.Held held = was == Delta.State.ABSENT ? null : step.before();
        Change change = step.version().change();
        return new Delta(
                false,
                key,
                step.version().stepSeq(),
                step.atMicros(),
                change.eventMicros(),
                op,
                op == null ? null : change.position(),
                was,
                becomes,
                held == null
                        ? null
                        : new Delta.Before(
                                held.version().seq(),
                                held.version().change().eventMicros(),
                                project(held.image(), side, scratch)),
                becomes == Delta.State.ALIVE ? project(requireNonNull(step.after()), side, scratch) : null);
    }

    private PackedRow project(RowImage image, Side side, ByteWriter out) {
        for (int index : columns) {
            String value = index == ROLE ? side.role : image.value(index);
            if (value == null && !image.isKnown(index)) {
                out.mark();
            } else {
                out.text(value);
            }
        }
        return new PackedRow(out.take());
    }
}
