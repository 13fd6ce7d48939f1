package dev.stichtag.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.ingest.OutcomeCounts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Sends records shuffled, duplicated, cut into batches, and by several writers at once, with sealing in between. */
final class Delivery {

    private Delivery() {}

    /** The records and a third of them again: mostly in order with stragglers, as from Kafka, or in no order at all. */
    static List<Event> scrambled(List<Event> records, int nearby, Random random) {
        List<Event> events = new ArrayList<>(records);
        IntStream.range(0, records.size() / 3).forEach(i -> events.add(records.get(random.nextInt(records.size()))));
        int reach = random.nextBoolean() ? nearby : events.size();
        IntStream.range(0, events.size())
                .forEach(i -> Collections.swap(events, i, Math.min(events.size() - 1, i + random.nextInt(reach))));
        return events;
    }

    static void deliver(List<Event> records, Random random, TestPod... pods) throws Exception {
        int distinct = records.size();
        List<Event> events = scrambled(records, 60, random);
        List<Callable<List<Outcome>>> batches = new ArrayList<>();
        for (int from = 0; from < events.size(); ) {
            Object[] batch = events.subList(from, Math.min(events.size(), from + 1 + random.nextInt(25)))
                    .toArray();
            TestPod pod = pods[random.nextInt(pods.length)];
            boolean sealing = from % 3 == 0;
            batches.add(() -> {
                if (sealing) {
                    StoredDeltas.sealAll(pod.services().store());
                }
                return pod.push(batch);
            });
            from += batch.length;
        }
        ExecutorService writers = Executors.newFixedThreadPool(4);
        OutcomeCounts counts = OutcomeCounts.NONE;
        for (Future<List<Outcome>> outcomes : writers.invokeAll(batches)) {
            counts = counts.plus(outcomes.get());
        }
        writers.shutdown();
        assertThat(List.of(counts.applied(), counts.duplicate()))
                .containsExactly((long) distinct, (long) events.size() - distinct);
    }
}
