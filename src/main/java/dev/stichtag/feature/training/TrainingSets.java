package dev.stichtag.feature.training;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.RequestValidator;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.files.Field;
import dev.stichtag.files.TableReader;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.view.FeatureSet;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans training sets. Not for the event loop. */
public record TrainingSets(StoreReader store, Definitions definitions, ReadSnapshots snapshots, Evaluator evaluator) {
    private static final List<String> USUAL_TIME_COLUMNS =
            List.of("event_timestamp", "as_of", "time", "timestamp", "label_time", "event_time");

    /** Takes the labels from a table's rows, under the set's own receipt, and leaves them in a file. */
    public TrainingSet open(LabelSource source, Path file, TrainingSetSpec asked) throws IOException {
        String tableName = source.table();
        if (tableName == null) {
            return openForAllEntities(source, file, asked);
        }
        ReadSnapshot snapshot =
                resolve(asked, definition -> List.of(definition.catalog().table(tableName)));
        TrainingSetSpec spec = asked.expanded(snapshot.definition());
        List<String> needed = new ArrayList<>();
        byView(spec.features()).forEach((name, features) -> {
            ServedView view = definitions.view(snapshot.definition(), name);
            needed.addAll(spec.entityColumns(view));
            new Dependencies(view, view.featuresAndOutcomes(features))
                    .request()
                    .forEach(value -> needed.add(spec.requestColumn(value.name())));
        });
        needed.addAll(spec.exclude().values());
        Stream.of(spec.knownAt(), spec.effectiveAt()).filter(Objects::nonNull).forEach(needed::add);
        StoredTable table = snapshot.definition().catalog().table(tableName);
        LabelCaveats caveats = new LabelCaveats();
        try {
            TableLabels rows = new TableLabels(store, evaluator, snapshot, table, source);
            String time = rows.write(file, caveats, spec.time(), needed);
            return open(file, caveats, rows.caveatsOfTable(), asked.of(snapshot.receipt(), time));
        } catch (IOException | RuntimeException e) {
            caveats.close();
            throw e;
        }
    }

    /** A whole view gives what a read of it without request values does. */
    private TrainingSet openForAllEntities(LabelSource source, Path file, TrainingSetSpec asked) throws IOException {
        ReadSnapshot snapshot = resolveWithEntities(asked);
        ServedView view = firstView(asked, snapshot.definition());
        TrainingSetSpec spec = asked.expanded(snapshot.definition());
        EntityLabels entities = new EntityLabels(view);
        TableLabels rows = new TableLabels(store, evaluator, snapshot, entities.table(), source);
        entities.write(file, spec.entityColumns(view), rows);
        List<String> features = asked.features().stream()
                .flatMap(reference -> reference.contains(":") || reference.contains(FeatureSet.VERSION_MARK)
                        ? Stream.of(reference)
                        : definitions.view(snapshot.definition(), reference).featuresWithoutRequest().stream()
                                .map(feature -> reference + ":" + feature.name()))
                .toList();
        return open(
                file,
                null,
                rows.caveatsOfTable(),
                asked.with(features, asked.entities()).of(snapshot.receipt(), TableLabels.TIME));
    }

    /** The table whose rows name all entities of a set. */
    public String entityTable(TrainingSetSpec spec) {
        return new EntityLabels(firstView(spec, resolveWithEntities(spec).definition()))
                .table()
                .name();
    }

    private ReadSnapshot resolveWithEntities(TrainingSetSpec spec) {
        return resolve(spec, definition -> List.of(new EntityLabels(firstView(spec, definition)).table()));
    }

    private ServedView firstView(TrainingSetSpec spec, Definition definition) {
        return definitions.view(
                definition, spec.views(definition.catalog().catalog()).get(0));
    }

    private ReadSnapshot resolve(TrainingSetSpec spec, Function<Definition, List<StoredTable>> otherTables) {
        return snapshots.await(ReadTime.of(spec.receipt()), definition -> {
            Set<StoredTable> tables = new LinkedHashSet<>();
            byView(spec.expanded(definition).features()).forEach((name, features) -> {
                ServedView view = definitions.view(definition, name);
                tables.addAll(new Dependencies(view, view.featuresAndOutcomes(features)).tables());
            });
            tables.addAll(otherTables.apply(definition));
            return List.copyOf(tables);
        });
    }

    /** @throws UserError at the first bad label */
    public TrainingSet open(Path labels, TrainingSetSpec asked) {
        return open(labels, null, List.of(), asked);
    }

    private TrainingSet open(
            Path labels, @Nullable LabelCaveats caveats, List<Caveat> tableCaveats, TrainingSetSpec asked) {
        ReadSnapshot snapshot = resolve(asked, definition -> List.of());
        TrainingSetSpec spec = asked.expanded(snapshot.definition());
        Map<String, List<String>> wanted = byView(spec.features());
        Map<ServedView, List<String>> entityColumns = new LinkedHashMap<>();
        for (String name : wanted.keySet()) {
            ServedView view = definitions.view(snapshot.definition(), name);
            entityColumns.put(view, spec.entityColumns(view));
        }
        checkEntities(
                asked, entityColumns.keySet(), snapshot.definition().catalog().catalog());
        List<String> named = Stream.concat(
                        entityColumns.values().stream().flatMap(List::stream),
                        Stream.of(spec.time(), spec.knownAt(), spec.effectiveAt())
                                .filter(Objects::nonNull))
                .toList();
        try (TableReader header = TableReader.open(labels, named, spec.options())) {
            List<ViewJoin> joins = new ArrayList<>();
            entityColumns.forEach((view, names) -> {
                List<TypedFeature> all = view.featuresAndOutcomes(requireNonNull(wanted.get(Words.lower(view.name()))));
                snapshot.definition().redaction().require(view, all);
                all.stream()
                        .collect(Collectors.groupingBy(ViewJoin::instantOf, LinkedHashMap::new, Collectors.toList()))
                        .values()
                        .forEach(features -> joins.add(new ViewJoin(
                                view,
                                features,
                                new Dependencies(view, features),
                                new RequestValidator(snapshot.definition(), view),
                                evaluator.entities(snapshot.definition(), view),
                                names.stream()
                                        .map(name -> entityColumn(header, view, name))
                                        .toList(),
                                spec.decimals())));
            });
            LabelColumns columns = new LabelColumns(
                    timeColumn(header, spec),
                    spec.knownAt() == null ? null : header.column(spec.knownAt()),
                    spec.effectiveAt() == null ? null : header.column(spec.effectiveAt()),
                    joins,
                    new RequestColumns(spec, joins, header));
            List<Field> fields = columns.fields(header);
            TrainingSet set = new TrainingSet(
                    evaluator,
                    new LabelBatches(snapshots, snapshot, spec.knownAt() != null),
                    columns,
                    fields,
                    header.again(),
                    caveats,
                    tableCaveats);
            try {
                set.partition(header);
                return set;
            } catch (RuntimeException e) {
                set.close();
                throw e;
            }
        }
    }

    /** An empty list stands for all of a view's features. */
    private static Map<String, List<String>> byView(List<String> references) {
        if (references.isEmpty()) {
            throw UserError.invalid(
                    "no_features", "the features to join", "none", "Name them as view, view:feature or set@version.");
        }
        Map<String, List<String>> byView = new LinkedHashMap<>();
        for (String reference : references) {
            String[] parts = reference.strip().split(":", 2);
            List<String> names = byView.computeIfAbsent(Words.lower(parts[0]), view -> new ArrayList<>());
            if (parts.length == 2) {
                names.add(parts[1]);
            }
        }
        references.stream()
                .filter(reference -> !reference.contains(":"))
                .forEach(view -> byView.put(Words.lower(view.strip()), List.of()));
        return byView;
    }

    /** A mapping that applies to nothing is a typing error, and would leave the wrong column in use. */
    private static void checkEntities(TrainingSetSpec spec, Collection<ServedView> views, Catalog catalog) {
        List<String> known = Stream.concat(
                        views.stream()
                                .flatMap(view -> view.view().entityNames().stream()
                                        .flatMap(column -> Stream.of(column, view.name() + "." + column))),
                        spec.features().stream()
                                .filter(reference -> reference.contains(FeatureSet.VERSION_MARK))
                                .flatMap(reference -> catalog.featureSet(reference).entities().values().stream()))
                .toList();
        for (String name : spec.entities().keySet()) {
            if (known.stream().noneMatch(name::equalsIgnoreCase)) {
                throw UserError.invalid(
                        "unknown_entity_column",
                        "an entity column of the chosen views",
                        UserError.quote(name),
                        Spelling.suggest(name, known));
            }
        }
    }

    private static int entityColumn(TableReader labels, ServedView view, String name) {
        if (!labels.has(name)) {
            throw UserError.invalid(
                    "invalid_labels",
                    "a label column " + UserError.quote(name) + " for the entity of " + view.name(),
                    labels.describeColumns(),
                    "Say which one it is, as in --entity " + view.name() + "."
                            + view.view().entityNames().get(0) + "=<column>.");
        }
        return labels.column(name);
    }

    private static int timeColumn(TableReader labels, TrainingSetSpec spec) {
        List<String> candidates = spec.time() != null
                ? List.of(spec.time())
                : USUAL_TIME_COLUMNS.stream().filter(labels::has).toList();
        if (candidates.size() != 1) {
            throw UserError.invalid(
                    "invalid_labels",
                    "one label column with the time, such as event_timestamp",
                    labels.describeColumns(),
                    "Say which one it is with --time.");
        }
        return labels.column(candidates.get(0));
    }
}
