package dev.stichtag.cli.scaffold;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.history.IndexSpec;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.Project;
import dev.stichtag.project.ProjectOptions;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.view.DerivedInputs;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.FeatureSet;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.View;
import dev.stichtag.project.view.Window;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What putting one project in force after another would do. */
public final class ProjectPlan {
    private final Project project;
    private final Version older;
    private final Version newer;
    private final List<IndexSpec> toBuild;
    private final List<Step> steps = new ArrayList<>();
    /** By feature set, the breaking changes of tables that it reads. */
    private final Map<String, List<Step>> brokenInputs = new HashMap<>();

    /** The gravest comes last. */
    public enum Effect {
        ADDS,
        /** Reads history again, and gives the same values. */
        REBUILDS,
        /** Gives other values under the same name. */
        REDEFINES,
        /** A caller, or the service's start. */
        BREAKS
    }

    public record Step(Effect effect, String subject, String detail) {}

    /**
     * The project before or after.
     *
     * @param features by view and name
     */
    public record Version(Catalog catalog, ProjectOptions options, Map<String, Map<String, TypedFeature>> features) {
        View view(String name) {
            return requireNonNull(catalog.views().get(name));
        }

        TypedFeature feature(String view, String name) {
            return requireNonNull(requireNonNull(features.get(view)).get(name));
        }

        /** A feature's own fingerprint, and those of all that it reads. */
        List<Object> meaning(String view, String name) {
            List<Object> meaning =
                    new ArrayList<>(List.of(feature(view, name).fingerprint(), String.valueOf(readOf(view, name))));
            feature(view, name).feature().operands().forEach(operand -> meaning.add(meaning(view, operand)));
            return meaning;
        }

        private Window.@Nullable Read readOf(String view, String name) {
            return feature(view, name).feature().window() instanceof Window.Tumbling tumbling ? tumbling.read() : null;
        }

        private Object meaning(String view, Operand operand) {
            if (operand.kind() != Operand.Kind.USED) {
                return operand.kind() == Operand.Kind.FEATURE
                        ? meaning(view, operand.name())
                        : List.of(operand, view(view).typeOfGiven(operand));
            }
            DerivedInputs.Use use = requireNonNull(view(view).inputs().uses().get(operand.use()));
            return List.of(
                    meaning(use.view(), operand.name()),
                    use.entity().stream().map(part -> meaning(view, part)).toList());
        }

        Set<String> request(String view, String name) {
            return leaves(meaning(view, name))
                    .filter(Operand.class::isInstance)
                    .map(Operand.class::cast)
                    .filter(operand -> operand.kind() == Operand.Kind.REQUEST)
                    .map(Operand::name)
                    .collect(Collectors.toCollection(TreeSet::new));
        }

        private static Stream<Object> leaves(Object tree) {
            return tree instanceof List<?> parts ? parts.stream().flatMap(Version::leaves) : Stream.of(tree);
        }
    }

    private ProjectPlan(Project project, Version older, Version newer) {
        this.project = project;
        this.older = older;
        this.newer = newer;
        List<IndexSpec> built = IndexSpec.of(older.catalog).stream()
                .filter(index -> newer.catalog.tables().containsKey(index.table())
                        && older.catalog
                                .table(index.table())
                                .contract()
                                .version()
                                .equals(newer.catalog
                                        .table(index.table())
                                        .contract()
                                        .version()))
                .toList();
        toBuild = IndexSpec.of(newer.catalog).stream()
                .filter(wanted -> built.stream().noneMatch(index -> index.serves(wanted)))
                .toList();
    }

    public static List<Step> steps(Project project, Version older, Version newer) {
        return new ProjectPlan(project, older, newer).compareAll();
    }

    private List<Step> compareAll() {
        compare("table", "", older.catalog.tables(), newer.catalog.tables(), this::compare);
        int ofTables = steps.size();
        compare("view", "", older.catalog.views(), newer.catalog.views(), this::compare);
        List<Step> ofViews = List.copyOf(steps.subList(ofTables, steps.size()));
        compare(
                "feature set",
                "",
                older.catalog.featureSets(),
                newer.catalog.featureSets(),
                (before, after) -> compare(before, after, ofViews));
        steps.addAll(new OptionsPlan(older, newer).steps());
        steps.sort(Comparator.comparing(Step::effect));
        return List.copyOf(steps);
    }

    private <T> void compare(
            String kind, String prefix, Map<String, T> before, Map<String, T> after, BiConsumer<T, T> both) {
        before.keySet().stream()
                .filter(name -> Spelling.lookUp(after, name) == null)
                .forEach(name -> steps.add(new Step(Effect.BREAKS, prefix + name, "The " + kind + " is removed.")));
        after.forEach((name, now) -> {
            T then = Spelling.lookUp(before, name);
            if (then == null) {
                steps.add(new Step(Effect.ADDS, prefix + name, "A new " + kind + "."));
            } else {
                both.accept(then, now);
            }
        });
    }

    private void compare(Table before, Table after) {
        for (Contract old : before.versions()) {
            if (after.versions().stream()
                    .anyMatch(own -> own.version().equals(old.version())
                            && !own.fingerprint().equals(old.fingerprint()))) {
                steps.add(new Step(
                        Effect.BREAKS,
                        after.name(),
                        "Version " + old.version() + " is edited, so the service would not start. Raise its version."));
            }
        }
        List<Contract> added = after.versions().stream()
                .filter(own -> own.version().compareTo(before.contract().version()) >= 0)
                .toList();
        if (added.isEmpty()) {
            steps.add(new Step(
                    Effect.BREAKS,
                    after.name(),
                    "Its contract goes back from version " + before.contract().version() + "."));
        }
        for (int i = 1; i < added.size(); i++) {
            for (Difference difference : ContractComparison.ofVersions(
                    added.get(i - 1),
                    added.get(i),
                    project.source(after.source()).wire())) {
                Step step = new Step(
                        difference.breaking() ? Effect.BREAKS : Effect.ADDS,
                        after.name() + (difference.column() == null ? "" : "." + difference.column()),
                        "It " + difference.detail() + ".");
                steps.add(step);
                if (difference.breaking()) {
                    new ColumnUsers(project, List.of())
                            .featureSetsAffectedBy(difference)
                            .forEach(set -> brokenInputs
                                    .computeIfAbsent(set, none -> new ArrayList<>())
                                    .add(step));
                }
            }
        }
    }

    private void compare(View before, View after) {
        if (!before.entityNames().equals(after.entityNames())) {
            steps.add(new Step(
                    Effect.BREAKS,
                    after.name(),
                    "Its entity goes from " + before.entityNames() + " to " + after.entityNames() + "."));
        }
        List<String> tables = toBuild.stream()
                .filter(wanted -> (wanted.name() + "/").startsWith(after.name() + "/"))
                .map(IndexSpec::table)
                .distinct()
                .toList();
        if (!tables.isEmpty()) {
            steps.add(new Step(
                    Effect.REBUILDS,
                    after.name(),
                    "It reads the history of " + String.join(" and ", tables)
                            + " again. Until then the present definition answers."));
        }
        compare(
                "feature",
                after.name() + ":",
                before.features(),
                after.features(),
                (then, now) -> compare(before.name(), then, after.name(), now));
    }

    private void compare(String viewBefore, Feature then, String view, Feature now) {
        String subject = view + ":" + now.name();
        ColumnType was = older.feature(viewBefore, then.name()).result();
        ColumnType is = newer.feature(view, now.name()).result();
        Set<String> request = newer.request(view, now.name());
        request.removeAll(older.request(viewBefore, then.name()));
        if (was.kind() != is.kind()) {
            steps.add(new Step(
                    Effect.BREAKS,
                    subject,
                    "Its type goes from " + Words.of(was.kind()) + " to " + Words.of(is.kind()) + "."));
        } else if (now.isOutcome() && !then.isOutcome()) {
            steps.add(new Step(Effect.BREAKS, subject, "It becomes an outcome, which is not served."));
        } else if (!request.isEmpty()) {
            steps.add(new Step(Effect.BREAKS, subject, "Callers must now send " + String.join(" and ", request) + "."));
        } else if (!older.meaning(viewBefore, then.name()).equals(newer.meaning(view, now.name()))) {
            steps.add(new Step(
                    Effect.REDEFINES,
                    subject,
                    (then.written().equals(now.written())
                                    ? "What it reads has changed."
                                    : "Its definition has changed.")
                            + " So may its values, past ones too; receipts keep theirs."
                            + (now.tumbling() == null ? "" : " Its windows close and are sent anew.")));
        }
    }

    private void compare(FeatureSet before, FeatureSet after, List<Step> ofViews) {
        if (!before.members().equals(after.members())) {
            steps.add(new Step(
                    Effect.BREAKS,
                    after.reference(),
                    "The feature set is edited, so the service would not start. Add a new version."));
            return;
        }
        List<String> entities = after.entityNames(newer.catalog.views());
        if (!before.entityNames(older.catalog.views()).equals(entities)) {
            steps.add(new Step(
                    Effect.BREAKS,
                    after.reference(),
                    "Callers must now send " + String.join(" and ", new TreeSet<>(entities)) + "."));
        }
        List<Step> hits = new ArrayList<>(brokenInputs.getOrDefault(after.reference(), List.of()));
        ofViews.stream()
                .filter(step -> step.effect.compareTo(Effect.REDEFINES) >= 0
                        && after.members().contains(step.subject))
                .forEach(hits::add);
        hits.stream()
                .map(Step::effect)
                .max(Comparator.naturalOrder())
                .ifPresent(gravest -> steps.add(new Step(
                        gravest,
                        after.reference(),
                        "The feature set is hit by the change of "
                                + hits.stream().map(Step::subject).distinct().collect(Collectors.joining(", "))
                                + ".")));
    }
}
