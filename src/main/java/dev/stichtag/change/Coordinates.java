package dev.stichtag.change;

import org.jspecify.annotations.Nullable;

/** Where a record stood in Kafka. A record that was pushed may lack any part. */
public record Coordinates(
        @Nullable String topic,
        @Nullable Integer partition,
        @Nullable Long offset) {
    public static final Coordinates NONE = new Coordinates(null, null, null);

    public @Nullable Fields toJson() {
        return topic == null
                ? null
                : Fields.of("topic", topic).and("partition", partition).and("offset", offset);
    }

    @Override
    public String toString() {
        if (topic == null) {
            return "a pushed record";
        }
        return Words.printable(topic) + (offset == null ? "" : " partition " + partition + " offset " + offset);
    }
}
