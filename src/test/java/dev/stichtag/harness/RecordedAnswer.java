package dev.stichtag.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares an answer with one that an earlier release gave. */
public final class RecordedAnswer {
    private RecordedAnswer() {}

    /** A later release may add members. */
    public static void assertHolds(String place, @Nullable Object found, @Nullable Object recorded) {
        if (recorded instanceof Map<?, ?> members && found instanceof Map<?, ?> foundMembers) {
            members.forEach((name, value) -> assertHolds(place + " " + name, foundMembers.get(name), value));
        } else if (recorded instanceof List<?> items && found instanceof List<?> foundItems) {
            assertThat(foundItems.size()).as(place).isEqualTo(items.size());
            IntStream.range(0, items.size())
                    .forEach(i -> assertHolds(place + " " + i, foundItems.get(i), items.get(i)));
        } else {
            assertThat(found).as(place).isEqualTo(recorded);
        }
    }
}
