package dev.stichtag.feature.decision;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.Coverage;
import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.store.PageOfRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Shows decisions, and finds those that later knowledge would have altered. Not for the event loop. */
public record DecisionReader(
        StoreReader store, Definitions definitions, ReadSnapshots snapshots, Serving serving, Evaluator evaluator) {
    /** A search for changed decisions goes through so many for a page, which may so be empty and have a next. */
    private static final int SEARCHED_AT_ONCE = 2000;

    private static final Pattern CURSOR = Pattern.compile("(?s)(-?\\d{1,18})\\.(.*)");

    public record Decision(
            @JsonUnwrapped StoredDecision record,
            @JsonUnwrapped DecisionReview.Comparison comparison) {}

    /** @param differences with {@code problem}, only in a search for changed ones */
    public record ListedDecision(
            @JsonUnwrapped StoredDecision record,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            List<DecisionReview.ValueDifference> differences,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String problem) {}

    /** @param unchecked how many of those searched are erased, or older than what is retained */
    public record DecisionPage(
            List<ListedDecision> decisions,
            int searched,
            int unchecked,
            @Nullable String next) {}

    /** Of those recorded in [since, until). */
    public record Filter(@Nullable String model, long sinceMicros, long untilMicros, boolean changed) {}

    /** @param maySee is asked before anything is computed */
    public Decision show(String id, Predicate<StoredDecision> maySee) {
        Row row = store.rows("SELECT * FROM decision WHERE id = $1", id).stream()
                .findFirst()
                .orElseThrow(() -> StoredDecision.unknown(id));
        StoredDecision decision = StoredDecision.of(row);
        if (!maySee.test(decision)) {
            throw StoredDecision.ofAnotherCaller();
        }
        return new Decision(decision, compare(decision, row));
    }

    private DecisionReview.Comparison compare(StoredDecision decision, Row row) {
        DecisionRequest request = decision.request();
        if (request == null) {
            return DecisionReview.Comparison.none(
                    "The decision was about an erased subject, and its request and result are erased.");
        }
        try {
            return new DecisionReview(serving, evaluator)
                    .compare(
                            request,
                            Receipt.parse(decision.receipt()),
                            row.getBuffer("values_digest").getBytes(),
                            definitions.serving());
        } catch (UserError e) {
            if (e.kind() == UserError.Kind.UNAVAILABLE) {
                throw e;
            }
            return DecisionReview.Comparison.none(requireNonNull(e.getMessage()));
        }
    }

    /** Oldest first. */
    public DecisionPage list(Filter filter, @Nullable String after, int limit) {
        Matcher cursor = CURSOR.matcher(after == null ? filter.sinceMicros + "." : after);
        if (!cursor.matches()) {
            throw UserError.invalidParameter(
                    "the 'next' of a page as after", UserError.quote(String.valueOf(after)), "Copy it whole.");
        }
        int most = filter.changed ? SEARCHED_AT_ONCE : limit;
        PageOfRows page = PageOfRows.read(
                store,
                "SELECT * FROM decision WHERE (recorded_us, id) > ($1, $2) AND recorded_us < $3 AND ($4::text IS NULL OR model = $4) ORDER BY recorded_us, id LIMIT $5",
                "coalesce(octet_length(p.request), 0) + coalesce(octet_length(p.result), 0) + 300",
                most,
                Long.parseLong(cursor.group(1)),
                cursor.group(2),
                filter.untilMicros,
                filter.model,
                most + 1L);
        List<Row> rows = page.rows();
        List<StoredDecision> decisions = rows.stream().map(StoredDecision::of).toList();
        Set<Integer> same = filter.changed ? unaltered(decisions, rows) : Set.of();
        List<ListedDecision> listed = new ArrayList<>();
        int searched = 0;
        int unchecked = 0;
        for (; searched < rows.size() && listed.size() < limit; searched++) {
            StoredDecision decision = decisions.get(searched);
            if (!filter.changed) {
                listed.add(new ListedDecision(decision, null, null));
            } else if (!same.contains(searched)) {
                DecisionReview.Comparison comparison = compare(decision, rows.get(searched));
                unchecked += comparison.served() == null ? 1 : 0;
                if (comparison.changed()) {
                    listed.add(new ListedDecision(decision, comparison.differences(), comparison.problem()));
                }
            }
        }
        Row last = page.more() || searched < rows.size() ? rows.get(searched - 1) : null;
        return new DecisionPage(
                listed,
                searched,
                unchecked,
                last == null ? null : last.getLong("recorded_us") + "." + last.getString("id"));
    }

    /** The places of those whose values, read from today's store as a training set would be, have the recorded digest. */
    private Set<Integer> unaltered(List<StoredDecision> decisions, List<Row> rows) {
        ReadSnapshot today = snapshots.ofAllTables(ReadTime.LATEST);
        Map<Integer, List<Evaluator.Task>> planned = new LinkedHashMap<>();
        for (int i = 0; i < decisions.size(); i++) {
            planned.put(i, isRetained(rows.get(i), today) ? tasks(decisions.get(i), today) : List.of());
        }
        // An entity's timeline is loaded once if its tasks follow each other.
        List<Evaluator.Task> sorted = planned.values().stream()
                .flatMap(List::stream)
                .sorted(Comparator.comparing(
                                (Evaluator.Task task) -> task.view().name())
                        .thenComparing(task -> task.query().entity()))
                .toList();
        Iterator<FeatureResult> evaluated = evaluator.results(sorted).iterator();
        IdentityHashMap<Evaluator.Task, FeatureResult> results = new IdentityHashMap<>();
        sorted.forEach(task -> results.put(task, evaluated.next()));
        Set<Integer> unaltered = new HashSet<>();
        planned.forEach((place, tasks) -> {
            if (isAsRecorded(rows.get(place), tasks.stream().map(results::get).toList())) {
                unaltered.add(place);
            }
        });
        return unaltered;
    }

    private static boolean isAsRecorded(Row decision, List<FeatureResult> results) {
        return !results.isEmpty()
                && results.stream()
                        .allMatch(result ->
                                result.failures().isEmpty() && !result.marks().contains(Mark.BEFORE_REPAIR))
                && Arrays.equals(
                        decision.getBuffer("values_digest").getBytes(), DecisionRequest.digest(results.stream()));
    }

    private static boolean isRetained(Row decision, ReadSnapshot today) {
        return Stream.of(decision.getArrayOfIntegers("table_ids"))
                .map(today.coverages()::get)
                .filter(Objects::nonNull)
                .map(Coverage::horizon)
                .allMatch(horizon -> horizon.versionsMicros() <= decision.getLong("as_of_us")
                        && horizon.firstNumber() <= decision.getLong("number"));
    }

    /** None if today's definition refuses one. The full comparison then tells why. */
    private List<Evaluator.Task> tasks(StoredDecision decision, ReadSnapshot today) {
        DecisionRequest request = decision.request();
        Receipt receipt = Receipt.parse(decision.receipt());
        List<Evaluator.Task> tasks = new ArrayList<>();
        try {
            for (DecisionRequest.Read read : request == null ? List.<DecisionRequest.Read>of() : request.requests()) {
                Evaluator.Task task = serving.task(today, read.asRequest());

                tasks.add(new Evaluator.Task(
                        task.view(),
                        task.features(),
                        task.query().asOf(receipt.asOfMicros()).effectiveAt(receipt.effectiveMicros())));
            }
            return tasks;
        } catch (UserError e) {
            return List.of();
        }
    }
}
