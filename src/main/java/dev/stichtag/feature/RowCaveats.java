package dev.stichtag.feature;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.RowMarks;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.source.debezium.Origin;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;

/**
 * Says what an answer that shows a table's rows does not know.
 *
 * @param isShown whether it has a column of this name
 */
public record RowCaveats(ReadSnapshot snapshot, StoredTable table, long visibleMicros, Predicate<String> isShown) {

    /** What the answer is about. */
    public enum Subject {
        TABLE,
        ROW,
        ROW_HISTORY
    }

    public List<Caveat> of(Subject subject, RowMarks marks, Collection<Step> steps) {
        Coverage coverage = snapshot.coverage(table);
        List<Caveat> caveats = coverage.caveats(visibleMicros, visibleMicros);
        if (marks.quarantined()) {
            caveats.add(Caveat.missingChange());
        }
        if (steps.stream().anyMatch(step -> step.version().change().origin() == Origin.REPAIR)) {
            caveats.add(new Caveat(Caveat.Code.REPAIRED, "Reconciliation has repaired a row here"));
        }
        if (marks.beforeRepair()) {
            caveats.add(Caveat.beforeRepair("a row here"));
        }
        if (marks.contradicted()) {
            caveats.add(Caveat.inconsistent("a row here"));
        }
        if (steps.stream().anyMatch(step -> step.version().change().isImported())) {
            caveats.add(Caveat.reconstructed(table.name()));
        }
        if (marks.erasures().contains(ErasureMarks.Kind.EXPIRED)
                || (!marks.erasures().isEmpty() && !(subject == Subject.ROW && isIntact(steps)))) {
            caveats.add(Caveat.erased(subject == Subject.TABLE ? "rows of " + table.name() : "this row"));
        }
        caveats.addAll(coverage.expired(
                subject == Subject.ROW_HISTORY ? Long.MIN_VALUE : Long.MAX_VALUE,
                subject == Subject.TABLE || steps.isEmpty() ? Long.MIN_VALUE : Long.MAX_VALUE));
        List<String> unknown = steps.stream()
                .flatMap(step -> snapshot.definition().redaction().unknownColumns(table, step.after()).stream())
                .filter(isShown)
                .distinct()
                .toList();
        if (!unknown.isEmpty()) {
            caveats.add(new Caveat(
                    Caveat.Code.UNAVAILABLE_VALUE,
                    "A value of " + String.join(", ", unknown) + " is not known, and is given as null"));
        }
        return Caveat.distinct(caveats);
    }

    private static boolean isIntact(Collection<Step> steps) {
        return !steps.isEmpty()
                && steps.stream()
                        .noneMatch(step ->
                                step.after() == null || step.version().change().hasErasedValues());
    }
}
