package dev.stichtag.ingest;

import dev.stichtag.change.Fields;
import dev.stichtag.change.Words;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Counts outcomes. */
public final class Tally {
    private final long[] counts = new long[Outcome.values().length];

    public Tally add(List<Outcome> outcomes) {
        outcomes.forEach(outcome -> counts[outcome.ordinal()]++);
        return this;
    }

    public long of(Outcome outcome) {
        return counts[outcome.ordinal()];
    }

    public Fields toJson() {
        Fields json = Fields.of("received", LongStream.of(counts).sum());
        Stream.of(Outcome.values()).forEach(outcome -> json.put(Words.of(outcome), of(outcome)));
        return json;
    }
}
