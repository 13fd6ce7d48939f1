package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.IndexSpec;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.TextComparison;
import dev.stichtag.project.view.DerivedInputs;
import dev.stichtag.project.view.EntityTable;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Joins;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.Reference;
import dev.stichtag.project.view.View;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A view of a definition in force: its typed features, and where their deltas are. */
public final class ServedView {

    private final View view;
    private final StoredCatalog catalog;
    private final StoredTable table;
    private final int entityIndexId;
    private final boolean keyed;
    private final List<String> entityNames;
    private final List<Column> entityColumns;
    private volatile @Nullable Set<String> requestNames;
    private final List<ComparisonKey> entityKeys;
    private final Map<String, Integer> entityIndexIds;
    private final Map<String, ServedView> views;
    private final Map<String, TypedFeature> features;
    private final List<TypedFeature> served;
    private final Map<String, Series> series;
    private final Map<String, FeaturePlan> plans = new HashMap<>();
    private final Map<String, FeaturePlan> datedPlans = new HashMap<>();
    private final Map<String, TimelinePlan> timelines = new HashMap<>();
    private final Map<String, CompiledExpression> derivations = new HashMap<>();
    private final Map<List<?>, KeptCells.Formula> formulas = new HashMap<>();
    private final Map<Lookup, LookupPlan> lookups = new HashMap<>();
    private final Map<Lookup, Integer> memberIndexIds = new HashMap<>();
    private final boolean exactEntity;

    /** The windows of a tumbling feature. They close no earlier than the batch with this number. */
    public record Series(int id, long number) {}

    /**
     * @param entityIndexIds those of its definition
     * @param views those of its definition, which may be filled later
     */
    public ServedView(
            View view,
            StoredCatalog catalog,
            Map<String, Integer> entityIndexIds,
            Map<String, ServedView> views,
            Map<String, TypedFeature> features,
            Map<String, Series> series) {
        this.view = view;
        this.catalog = catalog;
        table = catalog.table(view.table().name());
        entityIndexId = requireNonNull(entityIndexIds.get(view.name()));
        keyed = view.isKeyed();
        entityNames = view.entityNames();
        entityColumns = view.entity();
        entityKeys = view.joins().entityKeys();
        exactEntity = ComparisonKey.areExact(entityKeys);
        this.entityIndexIds = entityIndexIds;
        this.views = views;
        this.features = features;
        served = features.values().stream()
                .filter(typed -> !typed.feature().isOutcome())
                .toList();
        this.series = series;
    }

    public String name() {
        return view.name();
    }

    public View view() {
        return view;
    }

    public StoredTable table() {
        return table;
    }

    /** @param lookup null for the view's own */
    public StoredTable table(@Nullable Lookup lookup) {
        return lookup == null ? table : catalog.table(lookup.table().name());
    }

    public StoredCatalog catalog() {
        return catalog;
    }

    public Joins joins() {
        return view.joins();
    }

    public List<Column> entityColumns() {
        return entityColumns;
    }

    List<String> entityNames() {
        return entityNames;
    }

    boolean isKeyed() {
        return keyed;
    }

    /** Of its own table. */
    public int entityIndexId() {
        return entityIndexId;
    }

    public int entityIndexId(Lookup lookup, IndexSpec.Purpose purpose) {
        return requireNonNull(entityIndexIds.get(IndexSpec.name(view, lookup, purpose)));
    }

    /** Null in a definition from before it was needed. */
    @Nullable
    Integer entityIndexId(Reference reference) {
        return entityIndexIds.get(reference.name());
    }

    /** Whether the closing of a feature's windows, and their late changes, can be written down. */
    public boolean recordsWindows(TypedFeature typed) {
        return typed.feature().tumbling() != null
                && joins().lookups(List.of(typed.feature())).stream()
                        .map(lookup -> Reference.of(view, lookup))
                        .allMatch(reference ->
                                reference == null || reference.columns().isEmpty() || entityIndexId(reference) != null);
    }

    /** Those that need no request value. */
    public List<TypedFeature> featuresWithoutRequest() {
        return features().stream()
                .filter(typed -> !typed.feature().isDerived()
                        || new Dependencies(this, List.of(typed)).request().isEmpty())
                .toList();
    }

    int entityIndexId(EntityTable entities) {
        return requireNonNull(entityIndexIds.get(IndexSpec.name(view, entities)));
    }

    /** The table of each entity index that it reads, by the entity index's id. */
    public Map<Integer, StoredTable> entityIndexes() {
        Map<Integer, StoredTable> tables = new TreeMap<>();
        IndexSpec.of(view)
                .forEach(each ->
                        tables.put(requireNonNull(entityIndexIds.get(each.name())), catalog.table(each.table())));
        return tables;
    }

    /** Those that are not derived. */
    public List<TypedFeature> storedFeatures() {
        return features().stream().filter(typed -> !typed.feature().isDerived()).toList();
    }

    /** The key of the row that a query leaves out. A view of single rows describes that row too. */
    public @Nullable String excluded(FeatureQuery query) {
        return keyed || query.inputs().excluded().isEmpty()
                ? null
                : query.inputs().excluded().get(table.name());
    }

    public DerivedInputs.Use use(String name) {
        return requireNonNull(view.inputs().uses().get(name));
    }

    public ServedView used(String name) {
        return requireNonNull(views.get(use(name).view()));
    }

    public ColumnType typeOf(Operand operand) {
        return switch (operand.kind()) {
            case FEATURE -> feature(operand.name()).result();
            case USED -> used(operand.use()).feature(operand.name()).result();
            case AS_OF, ENTITY, REQUEST -> view.typeOfGiven(operand);
        };
    }

    TextComparison comparisonOf(Operand operand) {
        return switch (operand.kind()) {
            case FEATURE -> feature(operand.name()).meaning().result();
            case USED -> used(operand.use()).feature(operand.name()).meaning().result();
            case AS_OF, ENTITY, REQUEST -> view.comparisonOfGiven(operand);
        };
    }

    /** In lower case: the request values that it declares, and those that it reads through other views. */
    public Set<String> requestNames() {
        Set<String> known = requestNames;
        if (known != null) {
            return known;
        }
        Set<String> names = new TreeSet<>();
        view.inputs().request().keySet().forEach(name -> names.add(Words.lower(name)));
        if (!view.inputs().uses().isEmpty()) {
            new Dependencies(this, features()).request().forEach(value -> names.add(Words.lower(value.name())));
        }
        requestNames = names;
        return names;
    }

    /** Those that can be served. */
    public List<TypedFeature> features() {
        return served;
    }

    /** The named ones, or all if none is named. Only a training set may read outcomes. */
    public List<TypedFeature> featuresAndOutcomes(List<String> names) {
        return names.isEmpty()
                ? List.copyOf(features.values())
                : names.stream().map(this::feature).distinct().toList();
    }

    /** The named features, or all if none is named. */
    public List<TypedFeature> features(List<String> names) {
        List<TypedFeature> chosen = names.isEmpty() && !served.isEmpty() ? served : featuresAndOutcomes(names);
        for (TypedFeature typed : chosen) {
            if (typed.feature().isOutcome()) {
                throw UserError.invalid(
                        "outcome_not_served",
                        "a feature",
                        name() + ":" + typed.name() + ", which is an outcome and looks into the future",
                        "Read it in a training set.");
            }
        }
        return chosen;
    }

    public TypedFeature feature(String name) {
        return Spelling.require(features, name, "feature");
    }

    public Series series(TypedFeature tumbling) {
        return requireNonNull(series.get(tumbling.fingerprint()));
    }

    /** The text of an entity, from its parts as a user spelled them. */
    public String entity(List<String> parts) {
        return Contract.keyOf(entityColumns, parts);
    }

    /** An entity by its comparison key. */
    public String compared(String entity) {
        return exactEntity ? entity : ComparisonKey.of(entityKeys, entity);
    }

    /** An entity as deltas hold it. */
    public String stored(String entity) {
        return EntityIndex.stored(compared(entity));
    }
    /** Once all views of its definition exist, and before it is shared. Not for the event loop. */
    public void compile(Compiler compiler) {
        view.lookups().forEach(lookup -> lookups.put(lookup, new LookupPlan(compiler, this, lookup)));
        joins().path().forEach(lookup -> memberIndexIds.put(lookup, entityIndexId(lookup, IndexSpec.Purpose.MEMBERS)));
        for (TypedFeature typed : features.values()) {
            Feature dated = typed.feature().dated();
            if (!typed.feature().isDerived()) {
                plans.put(typed.name(), new FeaturePlan(compiler, this, typed));
            } else if (!typed.feature().isOverTimeline()) {
                derivations.put(
                        typed.name(),
                        compiler.compile(
                                requireNonNull(typed.feature().value().argument())
                                        .sql(),
                                inputsOf(typed),
                                typed.item()));
            }
            if (dated != null) {
                datedPlans.put(
                        typed.name(),
                        new FeaturePlan(
                                compiler,
                                this,
                                new TypedFeature(
                                        dated,
                                        typed.argument(),
                                        typed.item(),
                                        typed.group(),
                                        typed.rank(),
                                        typed.meaning(),
                                        typed.fingerprint())));
            }
        }
        features.values().stream()
                .filter(typed -> typed.feature().isOverTimeline())
                .forEach(typed -> timelines.put(typed.name(), new TimelinePlan(compiler, this, typed)));
    }

    List<Input> inputsOf(TypedFeature derived) {
        return derived.feature().operands().stream()
                .map(operand -> new Input(operand.sqlName(), typeOf(operand)))
                .toList();
    }

    /** One object for equal descriptions. */
    KeptCells.Formula formula(List<?> description) {
        return formulas.computeIfAbsent(description, none -> new KeptCells.Formula());
    }

    public FeaturePlan plan(TypedFeature stored) {
        return requireNonNull(plans.get(stored.name()));
    }

    /** With a business date, a {@code time} that has no window ends there. */
    public FeaturePlan plan(TypedFeature stored, FeatureQuery query) {
        return query.effectiveMicros() == null ? plan(stored) : datedPlans.getOrDefault(stored.name(), plan(stored));
    }

    public TimelinePlan timeline(TypedFeature typed) {
        return requireNonNull(timelines.get(typed.name()));
    }

    public LookupPlan plan(Lookup lookup) {
        return requireNonNull(lookups.get(lookup));
    }

    CompiledExpression derivation(TypedFeature derived) {
        return requireNonNull(derivations.get(derived.name()));
    }

    /** Those that decide a row's entity. */
    List<LookupPlan> entityLookups() {
        return joins().lookups(List.of()).stream().map(this::plan).toList();
    }

    /** The versions of an owner's rows. */
    public TimelineKey versionsOf(String owner) {
        return new TimelineKey(entityIndexId, TimelineKey.Kind.VERSIONS, owner);
    }

    /** The keys of a lookup of the path that have entered an entity. */
    TimelineKey membersOf(Lookup lookup, String entity) {
        return new TimelineKey(requireNonNull(memberIndexIds.get(lookup)), TimelineKey.Kind.ENTRIES, entity);
    }
}
