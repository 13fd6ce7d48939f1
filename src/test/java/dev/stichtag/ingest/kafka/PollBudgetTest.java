package dev.stichtag.ingest.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.source.debezium.InputRecord;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("unit")
class PollBudgetTest {
    @ParameterizedTest
    @CsvSource({"10, 700, 21", "1500, 700, 5", "8, 1000000, 5"})
    void holdsManySmallPollsOrFiveLargeOnes(int records, int bytes, int polls) {
        int weight = PollBudget.weightOf(Collections.nCopies(records, InputRecord.bare(new byte[bytes])));
        PollBudget budget = new PollBudget();
        for (int poll = 1; poll < polls; poll++) {
            assertThat(budget.take(weight).subscribeAsCompletionStage()).isDone();
        }

        CompletableFuture<Boolean> room = budget.take(weight).subscribeAsCompletionStage();

        assertThat(room).isNotDone();
        budget.release(weight);
        assertThat(room).isDone();
    }
}
