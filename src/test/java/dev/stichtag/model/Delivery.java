package dev.stichtag.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.ingest.Tally;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Sends records shuffled, duplicated, cut into batches, and by several writers at once. */
final class Delivery {

    private Delivery() {}

    static void deliver(List<Event> records, Random random, TestPod... pods) throws Exception {
        List<Event> events = new ArrayList<>(records);
        int distinct = events.size();
        IntStream.range(0, distinct / 3).forEach(i -> events.add(events.get(random.nextInt(distinct))));
        // Mostly in order with stragglers, as from Kafka, or in no order at all.
        int reach = random.nextBoolean() ? 60 : events.size();
        IntStream.range(0, events.size())
                .forEach(i -> Collections.swap(events, i, Math.min(events.size() - 1, i + random.nextInt(reach))));
        List<Callable<List<Outcome>>> batches = new ArrayList<>();
        for (int from = 0; from < events.size(); ) {
            Object[] batch = events.subList(from, Math.min(events.size(), from + 1 + random.nextInt(25)))
                    .toArray();
            TestPod pod = pods[random.nextInt(pods.length)];
            batches.add(() -> pod.push(batch));
            from += batch.length;
        }
        ExecutorService writers = Executors.newFixedThreadPool(4);
        Tally tally = new Tally();
        for (Future<List<Outcome>> outcomes : writers.invokeAll(batches)) {
            tally.add(outcomes.get());
        }
        writers.shutdown();
        assertThat(List.of(tally.of(Outcome.APPLIED), tally.of(Outcome.DUPLICATE)))
                .containsExactly((long) distinct, (long) events.size() - distinct);
    }
}
