package dev.stichtag.cli.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.value.Fields;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("unit")
class JsonValueTest {
    private static final JsonValue HOLD = new JsonValue(Fields.of("id", 3L)
            .and("caller", Fields.of("name", "ada"))
            .and("reason", "$1 \\ {id}\033[2J")
            .and("lifted", null));

    @Test
    void formatFillsInMembersAndTheirMembers() {
        assertThat(HOLD.format("{id} by {caller.name}, {lifted}")).isEqualTo("3 by ada, null");
    }

    @Test
    void textOfAMemberIsNoTemplateAndCannotSteerATerminal() {
        assertThat(HOLD.format("{reason}")).isEqualTo("$1 \\ {id}?[2J");
    }

    @Test
    void firstMemberDecidesWhetherAnOptionalPartIsShown() {
        assertThat(HOLD.formatIfPresent("[{lifted} of {id}]")).isEmpty();
        assertThat(HOLD.formatIfPresent("[{id} at {lifted}]")).isEqualTo("[3 at null]");
    }
}
