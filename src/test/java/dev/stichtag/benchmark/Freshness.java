package dev.stichtag.benchmark;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Writes 1,000 payments a second to the source. Some commits pay into a new account, and are timed until a bare consumer
 * has that record, and until a read of the account counts it.
 */
final class Freshness {
    private static final int PAYMENTS_PER_COMMIT = 10;
    private static final Duration BETWEEN_COMMITS = Duration.ofMillis(10);
    private static final Duration BETWEEN_READS = Duration.ofMillis(4);
    private static final int COMMITS_PER_PROBE = 4;
    private static final int PROBES = 400;
    private static final Pattern PROBE = Pattern.compile("\"counterparty\":\"probe-(\\d+)\"");

    private final Rig rig;
    private final String topic;
    private final Rig.Service service;
    private int firstAccount = 10 * Payments.ACCOUNTS;

    Freshness(Rig rig, String topic, Rig.Service service) {
        this.rig = rig;
        this.topic = topic;
        this.service = service;
    }

    void measure(String name, String baseline) throws Exception {
        for (int run = -1; run < Rig.RUNS; run++) {
            firstAccount += PROBES;
            ExecutorService threads = Executors.newCachedThreadPool();
            try (KafkaConsumer<String, String> consumer = atEnd()) {
                BlockingQueue<Integer> probes = new LinkedBlockingQueue<>();
                Future<long[]> consumed = threads.submit(() -> consume(consumer));
                Future<long[]> readable = threads.submit(() -> read(probes));
                long[] committed = write(probes);
                long[] ours = since(committed, readable.get(5, TimeUnit.MINUTES));
                long[] bare = since(committed, consumed.get(5, TimeUnit.MINUTES));
                if (run >= 0) {
                    for (int percent : new int[] {50, 99}) {
                        rig.figures.add(name + ", p" + percent + " ms", Figures.percentile(ours, percent));
                        rig.figures.add(baseline + ", p" + percent + " ms", Figures.percentile(bare, percent));
                    }
                }
            } finally {
                threads.shutdownNow();
            }
        }
    }

    private KafkaConsumer<String, String> atEnd() {
        KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", rig.stack.bootstrapServers()),
                new StringDeserializer(),
                new StringDeserializer());
        List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                .map(partition -> new TopicPartition(topic, partition.partition()))
                .toList();
        consumer.assign(partitions);
        consumer.endOffsets(partitions).forEach(consumer::seek);
        return consumer;
    }

    private long[] write(BlockingQueue<Integer> probes) throws SQLException {
        long[] committed = new long[PROBES];
        try (Connection source = rig.stack.source();
                PreparedStatement insert =
                        source.prepareStatement("""
                        INSERT INTO payments (account_id, counterparty, amount, status, memo, booked_at)
                        SELECT coalesce(probe, floor(random() * %d)), coalesce('probe-' || probe, 'shop'), 9.99, 'settled', 'card payment', now()
                        FROM (SELECT CASE WHEN n = 1 THEN nullif(?, 0) END AS probe FROM generate_series(1, %d) n) s""".formatted(Payments.ACCOUNTS, PAYMENTS_PER_COMMIT))) {
            long started = System.nanoTime();
            int commits = PROBES * COMMITS_PER_PROBE;
            for (int commit = 0; commit < commits; commit++) {
                LockSupport.parkNanos(started + commit * BETWEEN_COMMITS.toNanos() - System.nanoTime());
                int probe = commit / COMMITS_PER_PROBE;
                boolean probing = commit % COMMITS_PER_PROBE == 0;
                insert.setInt(1, probing ? firstAccount + probe : 0);
                insert.execute();
                if (probing) {
                    committed[probe] = System.nanoTime();
                    probes.add(probe);
                }
            }
            rig.figures.add(
                    "Load at the source, changes/s", commits * PAYMENTS_PER_COMMIT / Figures.secondsSince(started));
        }
        return committed;
    }

    private long[] consume(KafkaConsumer<String, String> consumer) {
        long[] arrived = new long[PROBES];
        while (LongStream.of(arrived).anyMatch(nanos -> nanos == 0)) {
            consumer.poll(Duration.ofMillis(100)).forEach(record -> {
                Matcher probe = PROBE.matcher(record.value());
                if (probe.find()) {
                    arrived[Integer.parseInt(probe.group(1)) - firstAccount] = System.nanoTime();
                }
            });
        }
        return arrived;
    }

    private long[] read(BlockingQueue<Integer> probes) throws Exception {
        long[] readable = new long[PROBES];
        try (HttpConnection connection = new HttpConnection(service.url())) {
            for (int done = 0; done < PROBES; done++) {
                int probe = probes.take();
                while (!connection
                        .get("/v1/features/account/" + (firstAccount + probe))
                        .contains("\"balance\":\"9.99\"")) {
                    LockSupport.parkNanos(BETWEEN_READS.toNanos());
                }
                readable[probe] = System.nanoTime();
            }
        }
        return readable;
    }

    private static long[] since(long[] starts, long[] ends) {
        return IntStream.range(0, starts.length)
                .mapToLong(i -> ends[i] - starts[i])
                .toArray();
    }
}
