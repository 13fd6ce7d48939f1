package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Datum;
import dev.stichtag.feature.engine.expression.Failure;
import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.feature.engine.expression.StoreCalls;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Window;
import dev.stichtag.value.ColumnType;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A feature that reads rows, compiled: what it takes of each row, and of which rows. */
public final class FeaturePlan {
    private static final Object EVENT_TIME = new Object();

    final ServedView view;
    final TypedFeature typed;
    final AggregatePlan aggregate;
    final TimelineKey.Kind kind;
    final boolean supersedes;

    /** Those of the view's own table that it reads. */
    final Set<String> ownColumns;

    /** All that it and its entity need, each after those that it reads. */
    final List<LookupPlan> lookups;

    /** Those of them that are the same for all rows of an owner. */
    final List<LookupPlan> sharedLookups;

    /** For each of its lookups, the columns that are read of its row. */
    final List<Set<String>> lookedUpColumns;

    /** Whether what a row gives depends on the instant and the batch that are asked about. */
    final boolean looksUpByRow;

    /** Whether one of its lookups has an {@code at}. */
    final boolean looksUpAtTime;

    final boolean ownerDecidesEntity;

    final KeptCells.Formula formula;

    /** What every row gives, if that is the same. */
    final @Nullable Object constant;

    private final Feature feature;
    private final @Nullable RowExpression where;
    private final @Nullable RowExpression argument;
    private final @Nullable RowExpression argumentKey;
    private final @Nullable RowExpression group;
    private final @Nullable RowExpression groupKey;
    private final @Nullable Placement time;
    private final @Nullable Calendar calendar;
    private final @Nullable CompiledExpression closedBy;

    FeaturePlan(Compiler compiler, ServedView view, TypedFeature typed) {
        this.view = view;
        this.typed = typed;
        feature = typed.feature();
        aggregate = AggregatePlan.of(typed, compiler);
        kind = feature.over() == Feature.Over.CHANGES ? TimelineKey.Kind.CHANGES : TimelineKey.Kind.VERSIONS;
        supersedes = feature.deletes() == Feature.Deletes.SUPERSEDE;
        ownColumns = view.joins().columnsOf(null, List.of(feature));
        ownColumns.addAll(feature.columns());
        lookups =
                view.joins().lookups(List.of(feature)).stream().map(view::plan).toList();
        sharedLookups = lookups.stream().filter(LookupPlan::isSameForOwner).toList();
        lookedUpColumns = lookups.stream()
                .map(each -> view.joins().columnsOf(each.lookup(), List.of(feature)))
                .toList();
        looksUpAtTime = lookups.stream().anyMatch(LookupPlan::isTimed);
        ownerDecidesEntity = view.joins().ownerDecidesEntity();
        looksUpByRow = !feature.lookedUp().isEmpty() || !ownerDecidesEntity;
        Expression value = feature.value().argument();
        Expression filter = feature.where();
        Expression by = feature.by();
        where = compile(compiler, filter, filter == null ? null : filter.sql(), ColumnType.BOOLEAN);
        argument = compile(compiler, value, value == null ? null : value.sql(), typed.argument());
        Expression rank = feature.value().rank();
        argumentKey = compile(
                compiler,
                rank == null ? value : rank,
                rank == null ? typed.meaning().argumentKey() : rank.sql(),
                AggregatePlan.keyType(typed));
        ColumnType groupType = Objects.requireNonNullElse(typed.group(), ColumnType.TEXT);
        group = compile(compiler, by, by == null ? null : by.sql(), groupType);
        groupKey = by == null || ("(" + by.sql() + ")").equals(typed.meaning().groupKey())
                ? null
                : compile(compiler, by, typed.meaning().groupKey(), groupType);
        ColumnReference column = feature.time();
        time = column == null ? null : new Placement(compiler, column, feature.zone());
        formula = view.formula(Arrays.asList(
                feature.aggregate(),
                feature.over(),
                value == null ? null : value.sql(),
                rank == null ? null : rank.sql(),
                feature.options().halfLife(),
                filter == null ? null : filter.sql(),
                by == null ? null : by.sql(),
                time != null && (readsPlaces() || looksUpTime()) ? time.identity() : null,
                readsPlaces() && feature.window() instanceof Window.Cumulative));
        constant = where == null && argument == null && group == null && !looksUpByRow && !readsPlaces() ? true : null;
        Window.Tumbling tumbling = feature.tumbling();
        calendar = tumbling == null ? null : new Calendar(tumbling, feature.zone());
        closedBy = tumbling == null
                ? null
                : CompiledExpression.inStore(
                        closedBySql("closes"), List.of(new Input("closes", ColumnType.BIGINT)), ColumnType.BIGINT);
    }

    private boolean readsPlaces() {
        return feature.aggregate().ordersByTime() || feature.options().halfLife() != null;
    }

    /** Whether a row is left out for want of a row that it looks up, unless its filter says no all the same. */
    boolean isUnmatched(JoinedRow row, Cell cell, Fetcher fetcher) {
        boolean lacksRow = lookups.stream()
                .map(each -> row.found()[each.lookup().index()])
                .anyMatch(found -> found != null && found.row() == null);
        return lacksRow
                && (cell.passesFilter()
                        ? cell.element() == null || (isWindowed() && place(row, fetcher) == Placement.NOWHERE)
                        : requireNonNull(where).evaluate(row, fetcher) == null);
    }

    boolean isWindowed() {
        return feature.window() != null;
    }

    private @Nullable RowExpression compile(
            Compiler compiler, @Nullable Expression expression, @Nullable String sql, ColumnType type) {
        return expression == null || sql == null
                ? null
                : RowExpression.of(compiler, view.view(), expression, sql, type);
    }

    public ServedView view() {
        return view;
    }

    public TypedFeature typed() {
        return typed;
    }

    public List<LookupPlan> lookups() {
        return lookups;
    }

    public TimelineKey.Kind kind() {
        return kind;
    }

    public TimelineKey timelineOf(String owner) {
        return new TimelineKey(view.entityIndexId(), kind, owner);
    }

    /** The columns that it reads of the row of one of its lookups. */
    public Set<String> columnsOf(LookupPlan lookup) {
        return lookedUpColumns.get(lookups.indexOf(lookup));
    }

    public boolean lacksValue(Chunk chunk, int row) {
        return chunk.lacksAnyOf(row, ownColumns);
    }

    /** A deleted row's last version is one only under {@code deletes: supersede}. */
    public boolean isRow(Chunk chunk, int row) {
        return supersedes || !chunk.isSuperseded(row);
    }

    /** Of a feature without lookups. Null while something is missing. */
    public @Nullable Cell cell(Chunk chunk, int row, Fetcher fetcher) {
        return cell(JoinedRow.of(fetcher.row(chunk, row)), fetcher);
    }

    public Calendar calendar() {
        return requireNonNull(calendar);
    }

    /** The view's own, and those that it looks up. */
    public List<StoredTable> tables() {
        return Stream.concat(Stream.of(view.table()), lookups.stream().map(each -> view.table(each.lookup())))
                .distinct()
                .toList();
    }

    /** SQL for the number of the batch that closed a window, once all its tables had passed it; beyond all numbers while it is open. */
    public String closedBySql(String closesMicros) {
        return tables().stream()
                .map(table -> "coalesce(" + Watermarks.reached(table, closesMicros) + ", " + Long.MAX_VALUE + ")")
                .collect(Collectors.joining(
                        ", ", "greatest(" + view.series(typed).number() + ", ", ")"));
    }

    public long closedBy(long closesMicros, Fetcher fetcher) {
        return fetcher.evaluate(requireNonNull(closedBy), index -> Long.toString(closesMicros)) instanceof Long number
                ? number
                : Long.MAX_VALUE;
    }

    /** Whether its rows can be left out by their own time, before anything is looked up. */
    boolean placesRows() {
        return feature.window() != null && !looksUpTime();
    }

    private boolean looksUpTime() {
        return feature.time() != null && feature.time().lookup() != null;
    }

    /** Of each row of a chunk. Null while one is missing. */
    public long @Nullable [] places(Chunk chunk, Fetcher fetcher) {
        int misses = fetcher.misses();
        long[] places = fetcher.numbers(
                chunk,
                time == null ? EVENT_TIME : time.identity(),
                row -> place(JoinedRow.of(fetcher.row(chunk, row)), fetcher));
        return fetcher.misses() > misses ? null : places;
    }

    /** Of a feature without lookups: where a row lies in time, unless it is none of its rows. Not final while something is missing. */
    public OptionalLong place(TimelineRow row, Fetcher fetcher) {
        return supersedes || !row.superseded()
                ? OptionalLong.of(place(JoinedRow.of(row), fetcher))
                : OptionalLong.empty();
    }

    long place(JoinedRow row, Fetcher fetcher) {
        return time == null
                ? requireNonNull(row.own()).eventMicros()
                : time.of(row.value(requireNonNull(feature.time())), fetcher);
    }

    /** Puts what it finds into the row. Null while something is missing. */
    @Nullable
    Join join(JoinedRow row, String owner, long visibleMicros, long known, Fetcher fetcher) {
        boolean lacking = false;
        for (int i = 0; i < lookups.size(); i++) {
            FoundRow found = lookups.get(i).find(row, owner, visibleMicros, known, fetcher);
            if (found == null) {
                return null;
            }

            lacking |= found.row() != null && found.row().lacksAnyOf(lookedUpColumns.get(i));
        }
        int misses = fetcher.misses();
        long place = looksUpTime() ? place(row, fetcher) : Placement.NOWHERE;
        return fetcher.misses() > misses
                ? null
                : new Join(
                        row.found(),
                        row.atMicros(),
                        ownerDecidesEntity ? null : row.entity(view.joins().entity()),
                        place,
                        lacking);
    }

    /** Null while something is missing. */
    @Nullable
    Cell cell(JoinedRow row, Fetcher fetcher) {
        int misses = fetcher.misses();
        Object passes = where == null ? Boolean.TRUE : where.evaluate(row, fetcher);
        if (!Boolean.TRUE.equals(passes)) {
            return passes == StoreCalls.PENDING ? null : Cell.leftOut(passes);
        }

        Object value = argument == null ? (Object) 1L : argument.evaluate(row, fetcher);
        Object key = argumentKey == null ? value : argumentKey.evaluate(row, fetcher);
        Object name = group == null ? null : group.evaluate(row, fetcher);
        Object nameKey = groupKey == null ? name : groupKey.evaluate(row, fetcher);
        long place = readsPlaces() ? place(row, fetcher) : 0;
        if (fetcher.misses() > misses) {
            return null;
        }
        for (Object each : new @Nullable Object[] {value, key, name, nameKey}) {
            if (each instanceof Failure failure) {
                return Cell.leftOut(failure);
            }
        }
        Object element = value == null || key == null
                ? null
                : aggregate.elements().of(value, key, requireNonNull(row.own()), place);
        ColumnType groupType = typed.group();
        return groupType == null || name == null || nameKey == null
                ? new Cell(value, groupType == null ? element : null, null, null, null)
                : new Cell(value, element, Datum.identity(groupType, nameKey), Datum.canonical(groupType, name), null);
    }
}
