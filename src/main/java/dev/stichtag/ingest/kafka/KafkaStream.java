package dev.stichtag.ingest.kafka;

import dev.stichtag.history.watermark.OffsetGaps;
import dev.stichtag.history.watermark.Partition;
import dev.stichtag.history.watermark.StoredOffsets;
import dev.stichtag.history.watermark.Topics;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.source.debezium.InputRecord;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.common.annotation.Identifier;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfigBuilder;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.smallrye.reactive.messaging.kafka.KafkaConnector;
import io.smallrye.reactive.messaging.kafka.KafkaConsumer;
import io.smallrye.reactive.messaging.kafka.KafkaConsumerRebalanceListener;
import io.smallrye.reactive.messaging.kafka.api.IncomingKafkaRecordBatchMetadata;
import jakarta.enterprise.context.ApplicationScoped;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.eclipse.microprofile.reactive.messaging.Message;
import org.eclipse.microprofile.reactive.messaging.spi.Connector;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Feeds the {@link ChangePipeline} from Quarkus's Kafka connector. Only so many polls are in flight; beyond that the connector
 * pauses its partitions and stays in its group, which is also what happens while the store is down.
 */
@ApplicationScoped
@Identifier(KafkaStream.CHANNEL)
public class KafkaStream implements KafkaConsumerRebalanceListener {
    static final String CHANNEL = "changes";

    private static final Logger LOG = Logger.getLogger(KafkaStream.class);

    private final KafkaConnector connector;
    private final Counter lost;
    private final AtomicInteger runs = new AtomicInteger();
    private volatile @Nullable Running running;
    private volatile @Nullable Throwable halt;

    /** @param client the addresses and credentials of Kafka clients */
    public record Parts(
            Map<String, Object> client, KafkaTopics log, ChangeWriter writer, StoredOffsets offsets, OffsetGaps gaps) {}

    KafkaStream(@Connector(KafkaConnector.CONNECTOR_NAME) KafkaConnector connector, MeterRegistry meters) {
        this.connector = connector;
        lost = Counter.builder("stichtag.offsets.lost")
                .description("Offsets that Kafka dropped before they were read")
                .register(meters);
    }

    /** Consumption begins with the first {@link #patrol} that finds a broker's address. */
    public void start(String topicPattern, Parts parts) {
        running = new Running(topicPattern, parts);
    }

    /** Runs on the polling thread, and holds it until the store has answered. */
    @Override
    public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        Running current = running;
        if (current == null || partitions.isEmpty()) {
            return;
        }
        try {
            current.pipeline.outages().waitOut(() -> current.assignment.take(consumer, partitions));
        } catch (KafkaException e) {
            throw e;
        } catch (RuntimeException e) {
            // The connector would poll again, from the group's own offsets.
            fail(e);
        }
    }

    @Override
    public void onPartitionsRevoked(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        Running current = running;
        if (current != null) {
            current.assignment.give(partitions);
        }
    }

    /** Connects if that is still to do, and sets right what would hold a partition for ever. For one thread, now and then. */
    public void patrol() {
        Running current = running;
        if (current != null && halt() == null && current.connect()) {
            current.assignment.catchUpOffsets();
            current.skipGaps();
        }
    }

    /** Tells the oldest unfinished work from any other. Null if there is none. */
    public @Nullable Long oldestWork() {
        Running current = running;
        return current == null ? null : current.inFlight.oldest();
    }

    /** Whether writing waits for the store or a schema registry to come back. */
    public boolean isInOutage() {
        Running current = running;
        return current != null && current.pipeline.outages().isInOutage();
    }

    /** Why consumption has stopped for good, or null. */
    public @Nullable Throwable halt() {
        Running current = running;
        return halt != null || current == null ? halt : current.pipeline.halt();
    }

    private void fail(Throwable failure) {
        halt = failure;
        LOG.error("The Kafka consumer has failed", failure);
    }

    /** Lets the batches under way finish, and then leaves the group. */
    public void stop() {
        Running current = running;
        if (current != null) {
            current.pipeline.close();
            running = null;
            Cancellable subscription = current.subscription;
            if (subscription != null) {
                subscription.cancel();
            }
        }
    }

    private final class Running {
        private final InFlight inFlight = new InFlight();
        private final AtomicBoolean resting = new AtomicBoolean();
        private final KafkaTopics log;
        private final StoredOffsets offsets;
        private final Assignment assignment;
        private final ChangePipeline pipeline;
        private final Flow.Publisher<? extends Message<?>> polls;
        private final KafkaConsumer<byte[], byte[]> client;
        private volatile @Nullable Cancellable subscription;
        private boolean warned;

        Running(String topicPattern, Parts parts) {
            log = parts.log;
            offsets = parts.offsets;
            assignment = new Assignment(log, parts.offsets, parts.gaps, inFlight, lost);
            pipeline = new ChangePipeline(parts.writer, parts.offsets, this::reclaim);
            // The connector never forgets a channel.
            String channel = CHANNEL + "-" + runs.incrementAndGet();
            polls = connector.getPublisher(new SmallRyeConfigBuilder()
                    .withSources(new PropertiesConfigSource(
                            ConsumerSettings.of(channel, topicPattern, parts.client), CHANNEL, 100))
                    .build());
            client = connector.getConsumer(channel);
        }

        private void reclaim(Set<Partition> fenced) {
            if (!fenced.isEmpty()) {
                pipeline.outages().waitOut(() -> assignment.reclaim(fenced));
            }
        }

        /** No consumer can be made while the brokers' names do not resolve, which they may not do while they are down. */
        boolean connect() {
            if (subscription != null) {
                return true;
            }
            try {
                onPollingThread(Consumer::assignment);
            } catch (KafkaException e) {
                if (!String.valueOf(e.getCause()).contains("No resolvable bootstrap urls")) {
                    fail(e);
                } else if (!warned) {
                    warned = true;
                    LOG.warn("No name in KAFKA_BOOTSTRAP_SERVERS resolves. Consumption begins once one does.");
                }
                return false;
            }
            subscription = pipeline.run(Multi.createFrom()
                            .publisher(polls)
                            .select()
                            .first(poll -> halt == null)
                            .map(this::begin))
                    .subscribe()
                    .with(stored -> {}, KafkaStream.this::fail);
            return true;
        }

        private ChangePipeline.Poll begin(Message<?> poll) {
            ConsumerRecords<?, ?> polled = poll.getMetadata(IncomingKafkaRecordBatchMetadata.class)
                    .orElseThrow()
                    .getRecords();
            List<InputRecord> records = PolledRecords.records(polled);
            long ticket = inFlight.beginPoll(PolledRecords.nextOffsets(polled), PollBudget.weightOf(records));
            restWhileFull();
            return new ChangePipeline.Poll(records, () -> {
                inFlight.finish(ticket);
                return Uni.createFrom().completionStage(poll.ack());
            });
        }

        /** The connector polls a paused consumer every two milliseconds, unless its thread has something else to do. */
        private void restWhileFull() {
            if (inFlight.isFull() && running != null && resting.compareAndSet(false, true)) {
                client.runOnPollingThread(consumer -> {
                            inFlight.awaitRoom(ConsumerSettings.POLL_TIMEOUT);
                        })
                        .subscribe()
                        .with(
                                rested -> {
                                    resting.set(false);
                                    restWhileFull();
                                },
                                closed -> resting.set(false));
            }
        }

        void skipGaps() {
            try {
                Assignment.Positions positions = onPollingThread(assignment::positions);
                Map<Partition, Topics.Range> ranges =
                        log.ranges(positions.next().keySet());
                Map<Partition, String> recreated = Assignment.recreated(log, offsets, ranges.keySet());
                ranges.forEach((partition, range) -> {
                    String newId = recreated.get(partition);
                    if (newId != null) {
                        onPollingThread(consumer -> assignment.restartOnceDrained(consumer, partition, newId, range));
                    } else if (positions.isLost(partition, range)) {
                        onPollingThread(consumer -> assignment.skipIfStuck(consumer, positions, partition, range));
                    }
                });
            } catch (KafkaException e) {
                LOG.debug("Kafka does not tell its offsets", e);
            }
        }

        private <T> T onPollingThread(Function<Consumer<byte[], byte[]>, T> errand) {
            return inFlight.during(
                    () -> client.runOnPollingThread(errand).await().indefinitely());
        }
    }
}
