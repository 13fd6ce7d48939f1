package dev.stichtag.feature.engine.timeline;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The {@link Mark}s of one entity, at every instant and batch. */
public final class EntityMarks {
    private static final EntityMarks NONE = new EntityMarks(List.of());

    private final List<Note> notes;

    /**
     * @param detail of a quarantined record the batch that decided on it, of a repair the instant from which the row may
     *     have been wrong, and of a contradiction its sign
     */
    private record Note(Mark mark, long atMicros, long batch, long detail, long untilMicros) {}

    private EntityMarks(List<Note> notes) {
        this.notes = notes;
    }

    public Set<Mark> at(long visibleMicros, long known) {
        if (notes.isEmpty()) {
            return Set.of();
        }
        Set<Mark> marks = EnumSet.noneOf(Mark.class);
        long contradictions = 0;
        for (Note note : notes) {
            if (note.batch > known || (note.untilMicros <= visibleMicros && note.untilMicros != Long.MAX_VALUE)) {
                continue;
            }
            if (note.atMicros > visibleMicros) {
                if (note.mark == Mark.REPAIRED && note.detail <= visibleMicros) {
                    marks.add(Mark.BEFORE_REPAIR);
                }
            } else if (note.mark == Mark.CONTRADICTED) {
                contradictions += note.detail;
            } else if (note.mark == Mark.REPAIRED || note.detail > known) {
                marks.add(note.mark);
            }
        }
        if (contradictions > 0) {
            marks.add(Mark.CONTRADICTED);
        }
        return marks;
    }

    /** Those of any instant in [from, through]. */
    public Set<Mark> during(long fromMicros, long throughMicros, long known) {
        if (notes.isEmpty()) {
            return Set.of();
        }
        Set<Mark> marks = EnumSet.noneOf(Mark.class);
        notes.stream()
                .flatMapToLong(
                        note -> LongStream.of(note.atMicros, note.mark == Mark.REPAIRED ? note.detail : note.atMicros))
                .map(at -> Math.max(at, fromMicros))
                .filter(at -> at <= throughMicros)
                .distinct()
                .forEach(at -> marks.addAll(at(at, known)));
        return marks;
    }

    long bytes() {
        return 48L * notes.size();
    }

    static final class Builder {
        private final List<Note> notes = new ArrayList<>(0);

        void add(Mark mark, long atMicros, long batch, @Nullable Long detail) {
            notes.add(new Note(mark, atMicros, batch, detail == null ? Long.MAX_VALUE : detail, Long.MAX_VALUE));
        }

        /** For the instants in [from, until), under the batches before a number. */
        void addErased(long fromMicros, long untilMicros, long untilNumber) {
            notes.add(new Note(Mark.ERASED, fromMicros, 0, untilNumber, untilMicros));
        }

        EntityMarks build() {
            return notes.isEmpty() ? NONE : new EntityMarks(List.copyOf(notes));
        }
    }
}
