package dev.stichtag.ingest;

import dev.stichtag.change.BadValue;
import dev.stichtag.change.Refusal;
import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Evaluator;
import dev.stichtag.feature.Moment;
import dev.stichtag.feature.Needs;
import dev.stichtag.feature.Question;
import dev.stichtag.feature.Reading;
import dev.stichtag.feature.ServedView;
import dev.stichtag.feature.TypedFeature;
import dev.stichtag.history.Activity;
import dev.stichtag.outbox.OutboxEvent.Missing;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Failures;
import dev.stichtag.store.Store;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Evaluates a view inside a batch, so that an expression that fails costs its own value and nothing else. */
final class Trials {
    private final Batch batch;
    private final Evaluator evaluator;
    private final ServedView view;
    private final Moment moment;

    /** Each feature's name is in one of the two maps. */
    record Result(Map<String, @Nullable String> values, Map<String, Missing> missing, List<Caveat> caveats) {}

    private record Trial(Question question, Result result) {}

    Trials(Batch batch, Activity activity, ServedView view, Moment moment) {
        this.batch = batch;
        this.view = view;
        this.moment = moment;
        evaluator = new Evaluator(this::askOrRollBack, activity);
    }

    /** One result for each question, in their order. */
    List<Result> evaluate(List<Question> questions) {
        List<Trial> trials = questions.stream()
                .map(question -> new Trial(question, new Result(new HashMap<>(), new HashMap<>(), new ArrayList<>())))
                .toList();
        batch.execute("SET LOCAL statement_timeout = " + Store.READ_LIMIT.toMillis() + "; SAVEPOINT trial");
        narrow(view.features(), trials);
        batch.execute("RELEASE SAVEPOINT trial; SET LOCAL statement_timeout TO DEFAULT");
        return trials.stream().map(Trial::result).toList();
    }

    /** Tries all at once, then feature by feature, then question by question. What was too slow is not tried again. */
    private void narrow(List<TypedFeature> features, List<Trial> trials) {
        try {
            record(features, trials);
        } catch (Refusal | BadValue | Failures.Rejected e) {
            if (e instanceof Failures.Rejected rejected && rejected.isTimeout()) {
                giveUp(features, trials, Missing.TIMED_OUT);
            } else if (features.size() > 1) {
                features.forEach(feature -> narrow(List.of(feature), trials));
            } else if (trials.size() > 1) {
                trials.forEach(trial -> narrow(features, List.of(trial)));
            } else {
                giveUp(features, trials, Missing.FAILED);
            }
        }
    }

    private void record(List<TypedFeature> features, List<Trial> trials) {
        Needs needs = new Needs(view, features);
        List<Reading> readings = evaluator
                .evaluate(view, features, trials.stream().map(Trial::question).toList())
                .await()
                .indefinitely();
        for (int i = 0; i < trials.size(); i++) {
            Trial trial = trials.get(i);
            for (int f = 0; f < features.size(); f++) {
                trial.result.values.put(
                        features.get(f).name(), readings.get(i).values().get(f));
            }
            trial.result.caveats.addAll(readings.get(i).caveats(needs, moment::coverage, trial.question));
        }
    }

    private static void giveUp(List<TypedFeature> features, List<Trial> trials, Missing reason) {
        trials.forEach(trial -> features.forEach(feature -> trial.result.missing.put(feature.name(), reason)));
    }

    /** Waits for the rows, so that no other statement comes between a failure and its rollback. */
    private Uni<List<Row>> askOrRollBack(String statement, @Nullable Object... parameters) {
        try {
            return Uni.createFrom().item(batch.rows(statement, parameters));
        } catch (Failures.Rejected e) {
            batch.execute("ROLLBACK TO SAVEPOINT trial");
            return Uni.createFrom().failure(e);
        }
    }
}
