package dev.stichtag.benchmark;

import dev.stichtag.harness.Event;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/**
 * A seeded ledger on one topic: 70% inserts, 25% updates and 5% deletes, a millisecond apart, as Debezium sends them
 * from a table with {@code REPLICA IDENTITY FULL}. It knows what the {@code account} view must say.
 */
final class Payments {
    static final int ACCOUNTS = 10_000;

    private static final int PARTITIONS = 3;
    private static final int SHOPS = 500;
    private static final String ENVELOPE = """
            {"before":%s,"after":%s,"source":{"version":"3.7.1.Final","connector":"postgresql","name":"%s","ts_ms":%4$s,\
            "snapshot":"false","db":"core","sequence":"[\\"%5$s\\",\\"%5$s\\"]","ts_us":%4$s000,"ts_ns":%4$s000000,"schema":"public",\
            "table":"payments","txId":%6$s,"lsn":%5$s,"xmin":null,"origin":null,"origin_lsn":null},"transaction":%8$s,"op":"%7$s",\
            "ts_ms":%4$s,"ts_us":%4$s500,"ts_ns":%4$s500000}""";
    private static final String BEGIN =
            "{\"status\":\"BEGIN\",\"id\":\"%s\",\"event_count\":null,\"data_collections\":null,\"ts_ms\":%s}";
    private static final String END = """
            {"status":"END","id":"%s","event_count":%3$s,"data_collections":[{"data_collection":"public.payments","event_count":%3$s}],"ts_ms":%2$s}""";

    private final String servers;
    private final String prefix;
    private final @Nullable Schemas schemas;
    private final Random random = new Random(1);
    private final List<Payment> alive = new ArrayList<>();
    private int changes;
    private int markers;

    /**
     * What precedes the payloads of a change and of a transaction marker.
     *
     * @param transactionSize how many changes lie between two markers
     */
    record Schemas(String key, String value, String markerKey, String markerValue, int transactionSize) {
        Schemas inTransactionsOf(int size) {
            return new Schemas(key, value, markerKey, markerValue, size);
        }
    }

    private record Payment(int id, int account, int cents, boolean settled) {
        String json() {
            return "{\"id\":" + id + ",\"account_id\":" + account + ",\"counterparty\":\"shop-" + id % SHOPS
                    + "\",\"amount\":\"" + money(cents) + "\",\"status\":\"" + (settled ? "settled" : "pending")
                    + "\",\"memo\":\"payment " + id + "\",\"booked_at\":\""
                    + timeOf(id).plusNanos(1000) + "\"}";
        }
    }

    Payments(String servers, String prefix, @Nullable Schemas schemas) throws Exception {
        this.servers = servers;
        this.prefix = prefix;
        this.schemas = schemas;
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
            admin.createTopics(List.of(
                            new NewTopic(topic(), PARTITIONS, (short) 1),
                            new NewTopic(prefix + ".transaction", 1, (short) 1)))
                    .all()
                    .get();
        }
    }

    static Instant timeOf(long change) {
        return Event.START.plusMillis(change);
    }

    String prefix() {
        return prefix;
    }

    String topic() {
        return prefix + ".public.payments";
    }

    int changes() {
        return changes;
    }

    /** With the transaction markers. */
    int records() {
        return changes + markers;
    }

    int rows() {
        return alive.size();
    }

    /** Its id, which its memo has too. */
    int newestAlive() {
        return alive.stream().mapToInt(Payment::id).max().orElseThrow();
    }

    Payments produce(int count) {
        return produce(count, chance -> chance.nextInt(ACCOUNTS));
    }

    /** @param account of each new payment. Updates and deletes are of payments made in this call */
    Payments produce(int count, ToIntFunction<Random> account) {
        int first = alive.size();
        try (KafkaProducer<String, String> producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", servers, "linger.ms", "50", "batch.size", "500000"),
                new StringSerializer(),
                new StringSerializer())) {
            for (int i = 0; i < count; i++) {
                changes++;
                int choice = alive.size() == first ? 0 : random.nextInt(100);
                if (choice < 70) {
                    alive.add(new Payment(changes, account.applyAsInt(random), 1 + random.nextInt(100_000), false));
                    send(producer, "c", null, alive.get(alive.size() - 1));
                    continue;
                }
                int index = first + random.nextInt(alive.size() - first);
                Payment old = alive.get(index);
                if (choice < 95) {
                    alive.set(index, new Payment(old.id, old.account, old.cents, !old.settled));
                    send(producer, "u", old, alive.get(index));
                } else {
                    alive.set(index, alive.get(alive.size() - 1));
                    alive.remove(alive.size() - 1);
                    send(producer, "d", old, null);
                }
            }
        }
        return this;
    }

    private void send(
            KafkaProducer<String, String> producer, String op, @Nullable Payment before, @Nullable Payment after) {
        int size = schemas == null ? 1 : schemas.transactionSize;
        int order = (changes - 1) % size + 1;
        int last = changes - order + size;
        long lsn = 26_000_000 + 170L * changes;
        String id = (700 + last / size) + ":" + lsn;
        long millis = timeOf(last).toEpochMilli();
        String key = "{\"id\":" + Objects.requireNonNullElse(after, before).id + "}";
        String value = ENVELOPE.formatted(
                before == null ? null : before.json(),
                after == null ? null : after.json(),
                prefix,
                millis,
                lsn,
                700 + last / size,
                op,
                schemas == null
                        ? null
                        : "{\"id\":\"" + id + "\",\"total_order\":" + order + ",\"data_collection_order\":" + order
                                + "}");
        if (schemas == null) {
            producer.send(new ProducerRecord<>(topic(), key, value));
            return;
        }
        producer.send(new ProducerRecord<>(topic(), schemas.key + key + "}", schemas.value + value + "}"));
        for (String marker : Stream.concat(
                        Stream.of(BEGIN).filter(any -> order == 1),
                        Stream.of(END).filter(any -> order == size))
                .toList()) {
            markers++;
            producer.send(new ProducerRecord<>(
                    prefix + ".transaction",
                    schemas.markerKey + "{\"id\":\"" + id + "\"}}",
                    schemas.markerValue + marker.formatted(id, millis, size) + "}"));
        }
    }

    /** Of each chosen account that has a payment: balance, payments, largest payment and counterparties, with | between. */
    Map<Integer, String> view(IntPredicate chosen) {
        return alive.stream()
                .filter(payment -> chosen.test(payment.account))
                .collect(Collectors.groupingBy(
                        Payment::account,
                        Collectors.collectingAndThen(
                                Collectors.toList(),
                                rows -> money(rows.stream()
                                                .filter(Payment::settled)
                                                .mapToLong(Payment::cents)
                                                .sum())
                                        + "|" + rows.size()
                                        + "|"
                                        + money(rows.stream()
                                                .mapToLong(Payment::cents)
                                                .max()
                                                .orElseThrow())
                                        + "|"
                                        + rows.stream()
                                                .mapToInt(row -> row.id % SHOPS)
                                                .distinct()
                                                .count())));
    }

    private static String money(long cents) {
        return BigDecimal.valueOf(cents, 2).toPlainString();
    }
}
