package dev.stichtag.harness;

import dev.stichtag.ingest.kafka.ChangePipeline;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.store.Sequence;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;

/** Stands in for Kafka's consumer. */
public final class Polls {
    private Polls() {}

    /** Ends once the records are stored and acknowledged. */
    public static Uni<Void> pass(ChangePipeline pipeline, List<InputRecord> records) {
        return pipeline.run(Multi.createFrom().item(new ChangePipeline.Poll(records, Sequence::done)))
                .onItem()
                .ignoreAsUni();
    }
}
