package dev.stichtag.cli.scaffold;

import static dev.stichtag.cli.scaffold.ProjectPlan.Effect.ADDS;
import static dev.stichtag.cli.scaffold.ProjectPlan.Effect.BREAKS;
import static dev.stichtag.cli.scaffold.ProjectPlan.Effect.REBUILDS;
import static dev.stichtag.cli.scaffold.ProjectPlan.Effect.REDEFINES;

import dev.stichtag.cli.scaffold.ProjectPlan.Step;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.ProjectOptions;
import dev.stichtag.project.contract.ProtectedColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a change of {@code stichtag.yaml} would do. The options of a table or a column that comes or goes are no step of their own. */
record OptionsPlan(ProjectPlan.Version older, ProjectPlan.Version newer) {

    List<Step> steps() {
        List<Step> steps = new ArrayList<>();
        for (ProjectOptions.Kind kind : ProjectOptions.Kind.values()) {
            Map<String, String> before = older.options().of(kind);
            Map<String, String> after = newer.options().of(kind);
            Set<String> subjects = new TreeSet<>(before.keySet());
            subjects.addAll(after.keySet());
            subjects.stream()
                    .filter(subject ->
                            !Objects.equals(before.get(subject), after.get(subject)) && isInBoth(kind, subject))
                    .map(subject -> step(kind, subject, before.get(subject), after.get(subject)))
                    .filter(Objects::nonNull)
                    .forEach(steps::add);
        }
        return steps;
    }

    private boolean isInBoth(ProjectOptions.Kind kind, String subject) {
        return switch (kind) {
            case INDEX, RETAIN_RECEIPTS, SUBJECT -> true;
            case EMBEDDING ->
                older.options().of(ProjectOptions.Kind.INDEX).containsKey(subject)
                        && newer.options().of(ProjectOptions.Kind.INDEX).containsKey(subject);
            case HASH, DROP -> hasColumn(older.catalog(), subject) && hasColumn(newer.catalog(), subject);
            case KNOWN_SINCE, ARCHIVE, RETAIN, RETAIN_BY ->
                older.catalog().tables().containsKey(subject)
                        && newer.catalog().tables().containsKey(subject);
        };
    }

    private static boolean hasColumn(Catalog catalog, String subject) {
        return catalog.tables().values().stream()
                .anyMatch(table -> subject.startsWith(table.name() + ".")
                        && ProtectedColumn.find(
                                        table, subject.substring(table.name().length() + 1), null)
                                != null);
    }

    private static @Nullable Step step(
            ProjectOptions.Kind kind, String subject, @Nullable String was, @Nullable String is) {
        return switch (kind) {
            case INDEX ->
                was == null
                        ? new Step(ADDS, subject, "A new index.")
                        : is == null
                                ? new Step(BREAKS, subject, "The index is removed.")
                                : new Step(
                                        REBUILDS,
                                        subject,
                                        "The index is built anew. Until then the present one answers.");
            case EMBEDDING ->
                is == null
                        ? new Step(BREAKS, subject, "The index loses its vectors, and gives full-text search alone.")
                        : new Step(REBUILDS, subject, "All texts of the index are embedded.");
            case HASH ->
                new Step(
                        BREAKS,
                        subject,
                        "It is " + (is == null ? "no longer" : "now")
                                + " hashed, so the service would not start once it has stored a value.");
            case DROP ->
                is == null
                        ? new Step(ADDS, subject, "Its new values are stored.")
                        : new Step(BREAKS, subject, "It is dropped, and its stored values are erased.");
            case KNOWN_SINCE ->
                is == null
                        ? null
                        : was == null
                                ? new Step(
                                        REDEFINES,
                                        subject,
                                        "The rows of its snapshot are dated back, so past values change; receipts keep theirs.")
                                : new Step(
                                        BREAKS, subject, "It has another known_since, so the service would not start.");
            case ARCHIVE ->
                new Step(REDEFINES, subject, "Other rows count as archived, and stay, when they leave the source.");
            case RETAIN, RETAIN_RECEIPTS ->
                is == null || (was != null && Long.parseLong(is) > Long.parseLong(was))
                        ? new Step(ADDS, subject, "History is kept for longer from now on.")
                        : new Step(
                                BREAKS,
                                subject,
                                "Less history is kept. What is older is refused, and dropped for good.");
            case RETAIN_BY ->
                is == null
                        ? new Step(ADDS, subject, "Old rows are no longer dropped.")
                        : new Step(BREAKS, subject, "Whole rows are dropped by their age, for good.");
            case SUBJECT ->
                was == null
                        ? new Step(ADDS, subject, "A new subject.")
                        : is == null
                                ? new Step(BREAKS, subject, "The subject is removed.")
                                : new Step(REDEFINES, subject, "Erasing such a subject covers other rows or columns.");
        };
    }
}
