package dev.stichtag.ingest;

import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.store.Spans;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanContext;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;

/** The span of one batch, from the arrival of its first record to its commit. It links the traces that its records came with. */
public final class BatchSpan {
    private static final int MOST_LINKS = 128;

    private BatchSpan() {}

    public static <T> Uni<T> around(List<InputRecord> records, Instant arrived, Uni<T> write) {
        if (!Spans.areOn()) {
            return write;
        }
        Span span = start(records, arrived);
        return Spans.ending(span, Spans.under(span, "write and commit", write));
    }

    private static Span start(List<InputRecord> records, Instant arrived) {
        SpanBuilder span = Spans.span("batch")
                .setStartTimestamp(arrived)
                .setAttribute("messaging.batch.message_count", records.size());
        Map<String, LongSummaryStatistics> offsets = new TreeMap<>();
        for (InputRecord record : records) {
            KafkaCoordinates place = record.coordinates();
            if (place.topic() != null && place.offset() != null) {
                offsets.computeIfAbsent(place.topic() + " " + place.partition(), none -> new LongSummaryStatistics())
                        .accept(place.offset());
            }
        }
        records.stream()
                .filter(record -> record.headers().containsKey("traceparent"))
                .map(record -> Span.fromContext(Spans.of(record.headers()::get)).getSpanContext())
                .filter(SpanContext::isValid)
                .distinct()
                .limit(MOST_LINKS)
                .forEach(span::addLink);
        return span.setAttribute(
                        AttributeKey.stringArrayKey("stichtag.offsets"),
                        offsets.entrySet().stream()
                                .map(each ->
                                        each.getKey() + " " + each.getValue().getMin() + "-"
                                                + each.getValue().getMax())
                                .toList())
                .startSpan();
    }
}
