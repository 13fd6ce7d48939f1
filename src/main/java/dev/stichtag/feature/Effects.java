package dev.stichtag.feature;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Fields;
import dev.stichtag.change.Micros;
import dev.stichtag.change.Refusal;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.Grouping;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.store.Known;
import dev.stichtag.store.Store;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The reverse of lineage: the rows and the features that one source transaction changed. Not for the event loop. */
public final class Effects {
    /** A truncate reaches every entity. Only so many of each view are listed. */
    private static final long ENTITIES_PER_TRUNCATE = 1000;

    private final Store store;
    private final Moments moments;
    private final Evaluator evaluator;

    private record Touch(String entity, long atMicros) {}

    public Effects(Store store, Moments moments, Evaluator evaluator) {
        this.store = store;
        this.moments = moments;
        this.evaluator = evaluator;
    }

    /** A page has up to {@code limit} changes of each table, and the features of their entities. */
    public Fields of(String source, String transaction, When when, long skipped, int limit) {
        Moment moment = moments.resolve(when, definition -> tables(definition, source, transaction))
                .await()
                .indefinitely();
        List<Fields> changes = new ArrayList<>();
        List<Fields> features = new ArrayList<>();
        boolean more = false;
        for (StoredTable table : tables(moment.definition(), source, transaction)) {
            HistoryReader reader = new HistoryReader(store, table, moment.known());
            List<ChangeId> found = reader.changesOf(transaction, skipped, limit + 1);
            more |= found.size() > limit;
            List<ChangeId> ids = found.stream().limit(limit).toList();
            Map<ChangeId, Step> steps = new HashMap<>();
            reader.history(ids.stream()
                            .filter(id -> id.seq() > 0)
                            .map(ChangeId::key)
                            .distinct()
                            .toList())
                    .forEach((key, history) -> history.forEach(step -> steps.put(Provenance.idOf(key, step), step)));
            steps.keySet().retainAll(Set.copyOf(ids));
            Map<ChangeId, Fields> origins = Provenance.of(store, table, ids);
            for (ChangeId id : ids) {
                Step step = steps.get(id);
                changes.add(requireNonNull(origins.get(id))
                        .and("before", step == null ? null : Rows.json(step.aliveBefore()))
                        .and("after", step == null ? null : Rows.json(step.after())));
            }
            for (ServedView view : moment.definition().views().values()) {
                if (view.table().id() == table.id()) {
                    features.addAll(features(view, touches(view, ids, steps.values(), moment.known()), moment.known()));
                }
            }
        }
        if (changes.isEmpty() && skipped == 0) {
            throw unknown(source, transaction);
        }
        return moment.sign(Fields.of("source", source)
                .and("transaction", transaction)
                .and("changes", changes)
                .and("features", features)
                .and("next", more ? Long.toString(skipped + limit) : null));
    }

    private static List<StoredTable> tables(Definition definition, String source, String transaction) {
        List<StoredTable> tables = definition.catalog().tablesOf(source);
        if (tables.isEmpty() || transaction.indexOf(0) >= 0) {
            throw unknown(source, transaction);
        }
        return tables;
    }

    private static Refusal unknown(String source, String transaction) {
        return new Refusal(
                Refusal.Kind.NOT_FOUND,
                "unknown_transaction",
                "a transaction of " + source + " that changed a table with a contract",
                Refusal.quote(transaction),
                "Use the id that a row's history or a lineage shows.");
    }

    private Set<Touch> touches(ServedView view, List<ChangeId> ids, Collection<Step> steps, long known) {
        int[] columns = view.view().entityNames().stream()
                .mapToInt(view.table().contract()::indexOf)
                .toArray();
        Set<Touch> touches =
                new TreeSet<>(Comparator.comparingLong(Touch::atMicros).thenComparing(Touch::entity));
        for (Step step : steps) {
            Stream.of(step.before() == null ? null : step.before().image(), step.after())
                    .filter(Objects::nonNull)
                    .map(image -> image.entity(columns))
                    .filter(Objects::nonNull)
                    .forEach(entity -> touches.add(
                            new Touch(entity, step.version().change().eventMicros())));
        }
        for (ChangeId truncate : ids.stream().filter(id -> id.seq() < 0).toList()) {
            store.rows(
                            "SELECT DISTINCT entity, event_us FROM %s d WHERE seq = $1 AND %s ORDER BY 1 LIMIT $3"
                                    .formatted(Grouping.deltas(view.groupingId()), Known.by("d.batch_id", "$2")),
                            truncate.seq(),
                            known,
                            ENTITIES_PER_TRUNCATE)
                    .forEach(row -> touches.add(new Touch(row.getString(0), row.getLong(1))));
        }
        return touches;
    }

    /** Compares each entity without and with the commits of that instant. Both use its windows, so no expiry shows. */
    private List<Fields> features(ServedView view, Set<Touch> touches, long known) {
        List<TypedFeature> features = view.features();
        List<Question> questions = touches.stream()
                .flatMap(touch -> Stream.of(
                        new Question(touch.entity, touch.atMicros - 1, touch.atMicros, known, 0),
                        Question.at(touch.entity, touch.atMicros, known)))
                .toList();
        List<Reading> readings =
                evaluator.evaluate(view, features, questions).await().indefinitely();
        List<Fields> changed = new ArrayList<>();
        for (int i = 0; i < questions.size(); i += 2) {
            for (int f = 0; f < features.size(); f++) {
                String old = readings.get(i).values().get(f);
                String now = readings.get(i + 1).values().get(f);
                if (!Objects.equals(old, now)) {
                    changed.add(Fields.of("view", view.name())
                            .and("entity", questions.get(i).entity())
                            .and("feature", features.get(f).name())
                            .and("at", Micros.text(questions.get(i).edgeMicros()))
                            .and("old_value", features.get(f).toJson(old))
                            .and("new_value", features.get(f).toJson(now)));
                }
            }
        }
        return changed;
    }
}
