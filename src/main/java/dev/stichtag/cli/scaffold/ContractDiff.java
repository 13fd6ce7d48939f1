package dev.stichtag.cli.scaffold;

import dev.stichtag.project.Project;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.VersionNumber;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The result of comparing contracts with their next version or with their source.
 *
 * @param bump null for a comparison with a source
 */
public record ContractDiff(List<Entry> entries, @Nullable Bump bump) {
    /** The features, feature sets and indexes that it affects are null if no project was given. */
    public record Entry(
            Difference difference,
            @Nullable Set<String> features,
            @Nullable Set<String> featureSets,
            @Nullable Set<String> indexes) {}

    /** @param least the lowest version that says what has changed */
    public record Bump(VersionNumber from, VersionNumber to, VersionNumber least) {
        public boolean suffices() {
            return to.compareTo(least) >= 0;
        }
    }

    public static ContractDiff ofVersions(ContractFile olderFile, ContractFile newerFile, @Nullable Project project) {
        Map<String, Contract> older = olderFile.following(Map.of());
        Map<String, Contract> newer = newerFile.following(older);
        List<Difference> differences = new ArrayList<>();
        older.forEach((table, contract) -> {
            Contract next = Spelling.lookUp(newer, table);
            differences.addAll(
                    next == null
                            ? List.of(Difference.ofTable(table, Difference.Kind.TABLE_REMOVED, true, "is removed"))
                            : ContractComparison.ofVersions(contract, next, newerFile.wire()));
        });
        newer.keySet().stream()
                .filter(table -> Spelling.lookUp(older, table) == null)
                .forEach(table ->
                        differences.add(Difference.ofTable(table, Difference.Kind.TABLE_ADDED, false, "is added")));
        VersionNumber from = older.values().iterator().next().version();
        VersionNumber least = differences.stream().anyMatch(Difference::breaking)
                ? new VersionNumber(from.major() + 1, 0, 0)
                : differences.isEmpty() ? from : new VersionNumber(from.major(), from.minor() + 1, 0);
        return new ContractDiff(
                entries(differences, project, List.of(olderFile, newerFile)),
                new Bump(from, newer.values().iterator().next().version(), least));
    }

    /** @param files those that the contracts came from, if they are not the project's */
    public static ContractDiff withSource(
            Collection<Contract> contracts,
            List<ContractFile> files,
            SourceSchema source,
            ConnectorSettings wire,
            @Nullable Project project) {
        List<Difference> differences = new ArrayList<>();
        contracts.forEach(contract -> differences.addAll(ContractComparison.withSource(contract, source, wire)));
        return new ContractDiff(entries(differences, project, files), null);
    }

    private static List<Entry> entries(
            List<Difference> differences, @Nullable Project project, List<ContractFile> files) {
        ColumnUsers readers = project == null ? null : new ColumnUsers(project, files);
        return differences.stream()
                .map(difference -> readers == null
                        ? new Entry(difference, null, null, null)
                        : new Entry(
                                difference,
                                readers.affectedBy(difference),
                                readers.featureSetsAffectedBy(difference),
                                readers.indexesAffectedBy(difference)))
                .toList();
    }

    public long breaks() {
        return entries.stream().filter(entry -> entry.difference.breaking()).count();
    }

    public Fields toJson() {
        return Fields.of("breaking", breaks() > 0)
                .and(
                        "changes",
                        entries.stream()
                                .map(entry -> Fields.of("table", entry.difference.table())
                                        .and("column", entry.difference.column())
                                        .and("kind", Words.of(entry.difference.kind()))
                                        .and("breaking", entry.difference.breaking())
                                        .and("detail", entry.difference.detail())
                                        .and("features", entry.features)
                                        .and("feature_sets", entry.featureSets)
                                        .and("indexes", entry.indexes))
                                .toList())
                .and(
                        "version",
                        bump == null
                                ? null
                                : Fields.of("from", bump.from.toString())
                                        .and("to", bump.to.toString())
                                        .and("least", bump.least.toString())
                                        .and("suffices", bump.suffices()));
    }
}
