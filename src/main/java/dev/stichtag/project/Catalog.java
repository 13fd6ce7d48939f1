package dev.stichtag.project;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.OdcsReader;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.contract.VersionNumber;
import dev.stichtag.project.view.FeatureSet;
import dev.stichtag.project.view.FeatureSetReader;
import dev.stichtag.project.view.View;
import dev.stichtag.project.view.ViewReader;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The contracts and views of a project, with the files that they came from. It holds no address or secret, so the store
 * records it whole and can answer with it long after the files have changed.
 *
 * @param revision the {@link OdcsReader#REVISION} of the release that recorded it
 * @param files text by path: {@code contracts/<source>/…}, {@code features/<view>.yaml} and {@code feature_sets/<name>.yaml}
 * @param featureSets by {@link FeatureSet#reference}
 */
public record Catalog(
        int revision,
        Map<String, Dialect> dialects,
        SortedMap<String, String> files,
        Map<String, Table> tables,
        Map<String, View> views,
        Map<String, FeatureSet> featureSets) {
    public static final String CONTRACTS = "contracts";
    public static final String FEATURES = "features";
    public static final String FEATURE_SETS = "feature_sets";

    /** Hidden, so that no file of a user can have it in its path. */
    private static final String RECORDED = ".recorded";

    /** The path for the file of a version that only the store still has. No other table is read from that file. */
    public static String recordedPath(Contract contract) {
        return String.join(
                "/",
                CONTRACTS,
                contract.heading().source(),
                RECORDED,
                Digest.hex(contract.table()),
                contract.version() + ".odcs.yaml");
    }

    /** With those of an earlier catalog's contract versions that its files no longer have, as a store would record it. */
    public Catalog after(Catalog earlier, Mistakes mistakes) {
        SortedMap<String, String> all = new TreeMap<>(files);
        for (Table old : earlier.tables.values()) {
            old.versions().stream()
                    .filter(version -> hasLeftBehind(old.name(), old.source(), version.version()))
                    .forEach(version -> all.put(
                            recordedPath(version),
                            requireNonNull(
                                    earlier.files.get(version.heading().place().file()))));
        }
        return all.size() == files.size() ? this : read(dialects, all, mistakes);
    }

    /** Whether a table has moved on from this version of its contract, and no longer has a file for it. */
    public boolean hasLeftBehind(String name, String source, VersionNumber version) {
        Table table = tables.get(name);
        return table != null
                && table.source().equals(source)
                && version.compareTo(table.contract().version()) < 0
                && table.versions().stream().noneMatch(own -> own.version().equals(version));
    }

    public static Catalog read(Map<String, Dialect> dialects, SortedMap<String, String> files, Mistakes mistakes) {
        return read(OdcsReader.REVISION, dialects, files, mistakes);
    }

    private static Catalog read(
            int revision, Map<String, Dialect> dialects, SortedMap<String, String> files, Mistakes mistakes) {
        OdcsReader odcs = new OdcsReader(revision);
        boolean allTablesKnown = true;
        for (Map.Entry<String, String> file : within(CONTRACTS, files).entrySet()) {
            Yaml yaml = Yaml.parse(file.getKey(), file.getValue(), mistakes);
            String[] path = file.getKey().split("/", -1);
            String source = dialects.keySet().stream()
                    .filter(name -> path.length > 2 && name.equalsIgnoreCase(path[1]))
                    .findFirst()
                    .orElse(null);
            if (source == null && !dialects.isEmpty()) {
                mistakes.add(
                        new FileLine(file.getKey(), 1),
                        "The contract is not in the folder of a source",
                        "Move it to contracts/<source>/. " + Spelling.suggest(path[1], dialects.keySet()));
            }
            if (yaml != null) {
                odcs.read(
                        yaml,
                        source == null ? path[1] : source,
                        dialects.getOrDefault(source == null ? "" : source, Dialect.POSTGRES),
                        table -> path.length < 4 || !path[2].equals(RECORDED) || path[3].equals(Digest.hex(table)));
            }
            allTablesKnown &= yaml != null;
        }
        Map<String, Table> tables = odcs.tables();
        Map<String, View> views = views(files, tables, allTablesKnown, mistakes);
        return new Catalog(revision, dialects, files, tables, views, featureSets(files, views, mistakes));
    }

    private static SortedMap<String, String> within(String folder, SortedMap<String, String> files) {
        return files.subMap(folder + "/", folder + "0");
    }

    private static Map<String, FeatureSet> featureSets(
            SortedMap<String, String> files, Map<String, View> views, Mistakes mistakes) {
        FeatureSetReader reader = new FeatureSetReader(
                views,
                within(FEATURES, files).keySet().stream().map(Catalog::nameOf).collect(Collectors.toSet()));
        Map<String, FeatureSet> sets = new TreeMap<>();
        Set<String> names = new HashSet<>();
        within(FEATURE_SETS, files).forEach((path, text) -> {
            Yaml yaml = Yaml.parse(path, text, mistakes);
            if (!names.add(Words.lower(nameOf(path)))) {
                mistakes.add(
                        new FileLine(path, 1),
                        "Two files define the feature set " + nameOf(path),
                        "A set is named by its file. Keep all its versions in one.");
            } else if (yaml != null) {
                reader.read(nameOf(path), yaml).forEach(set -> sets.put(set.reference(), set));
            }
        });
        return sets;
    }

    private static Map<String, View> views(
            SortedMap<String, String> files, Map<String, Table> tables, boolean allTablesKnown, Mistakes mistakes) {
        Map<String, Yaml> parsed = new LinkedHashMap<>();
        Map<String, List<String>> featureNames = new TreeMap<>();
        within(FEATURES, files).forEach((path, text) -> {
            Yaml yaml = Yaml.parse(path, text, mistakes);
            if (yaml != null) {
                parsed.put(path, yaml);
                featureNames.put(nameOf(path), ViewReader.featureNames(yaml));
            }
        });
        ViewReader reader = new ViewReader(tables, allTablesKnown, featureNames, mistakes);
        Map<String, View> views = new TreeMap<>();
        parsed.forEach((path, yaml) -> {
            View view = reader.read(nameOf(path), yaml);
            if (view != null && views.put(view.name(), view) != null) {
                mistakes.add(
                        new FileLine(path, 1),
                        "Two files define the view " + view.name(),
                        "A view is named by its file. Rename one.");
            }
        });
        return views;
    }

    private static String nameOf(String path) {
        return path.substring(path.lastIndexOf('/') + 1, path.lastIndexOf('.'));
    }

    /** Reads what {@link #toJson} wrote. */
    public static Catalog fromJson(String json) {
        Map<String, @Nullable Object> stored = Json.parseObject(json);
        Map<String, Dialect> dialects = new TreeMap<>();
        requireNonNull(Json.object(stored.get("dialects")))
                .forEach((source, word) -> dialects.put(source, Words.parse(Dialect.class, String.valueOf(word))));
        SortedMap<String, String> files = new TreeMap<>();
        requireNonNull(Json.object(stored.get("files"))).forEach((path, text) -> files.put(path, String.valueOf(text)));
        Mistakes mistakes = new Mistakes();
        int revision = Integer.parseInt(String.valueOf(stored.getOrDefault("revision", 1)));
        Catalog catalog = read(revision, dialects, files, mistakes);
        mistakes.throwIfAny();
        return catalog;
    }

    public String toJson() {
        return Json.write(new TreeMap<>(Map.of("revision", revision, "dialects", dialectWords(), "files", files)));
    }

    /** By source. */
    public Map<String, String> dialectWords() {
        Map<String, String> words = new TreeMap<>();
        dialects.forEach((source, dialect) -> words.put(source, Words.of(dialect)));
        return words;
    }

    public Stream<Table> tablesOf(String source) {
        return tables.values().stream().filter(table -> table.source().equals(source));
    }

    public Table table(String name) {
        return Spelling.require(tables, name, "table");
    }

    /** @param reference with its version, so that no model gets other features than it was trained on */
    public FeatureSet featureSet(String reference) {
        FeatureSet set = Spelling.lookUp(featureSets, reference.strip());
        if (set == null) {
            throw UserError.notFound(
                    "unknown_feature_set",
                    "a feature set with its version, as name@1",
                    UserError.quote(reference),
                    Spelling.suggest(reference, featureSets.keySet()));
        }
        return set;
    }
}
