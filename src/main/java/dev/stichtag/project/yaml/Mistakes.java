package dev.stichtag.project.yaml;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Collects every mistake of a project, so that one run reports them all. Notes are remarks that stop nothing. */
public final class Mistakes {
    private static final Comparator<Mistake> BY_PLACE = Comparator.<Mistake, String>comparing(
                    mistake -> mistake.place().file())
            .thenComparingInt(mistake -> mistake.place().line());

    private final Set<Mistake> errors = new LinkedHashSet<>();
    private final Set<Mistake> notes = new LinkedHashSet<>();

    /** The project has mistakes, and must not be served. */
    public static final class Found extends RuntimeException {
        Found(List<Mistake> errors) {
            super(
                    errors.stream().map(Mistake::toString).collect(Collectors.joining("\n")) + "\n" + errors.size()
                            + (errors.size() == 1 ? " mistake" : " mistakes") + " in the project.",
                    null,
                    false,
                    false);
        }
    }

    public void add(FileLine place, String message, String suggestion) {
        errors.add(new Mistake(place, message, suggestion));
    }

    public void note(FileLine place, String message, String suggestion) {
        notes.add(new Mistake(place, message, suggestion));
    }

    public int count() {
        return errors.size();
    }

    public List<Mistake> errors() {
        return errors.stream().sorted(BY_PLACE).toList();
    }

    public List<Mistake> notes() {
        return notes.stream().sorted(BY_PLACE).toList();
    }

    /** Only the errors in the files below a folder. */
    public Mistakes within(String folder) {
        Mistakes some = new Mistakes();
        errors.stream()
                .filter(error -> error.place().file().startsWith(folder + "/"))
                .forEach(some.errors::add);
        return some;
    }

    public void throwIfAny() {
        if (!errors.isEmpty()) {
            throw new Found(errors());
        }
    }
}
