package dev.stichtag.server.api;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

abstract class CreditExampleScenario extends ExampleScenario {
    @Test
    void walkThroughPrintsWhatItsReadmeShows() throws Exception {
        assertThat(walkThrough(
                        "credit",
                        answer -> assertThat(answer.get("caveats").items()).isEmpty()))
                .hasSize(5);

        assertThat(run(
                                "explain",
                                "account",
                                5,
                                "days_overdrawn_90d",
                                "--as-of",
                                "2026-04-01T00:00:00Z",
                                "--effective-at",
                                "2026-01-01T00:00:00Z")
                        .out())
                .contains("effective at 2026-01-01T00:00:00Z", "These periods count:", " sample(s))");
        assertThat(get("/v1/tables/accounts/rows?effective_at=2026-01-01T00:00:00Z")
                        .extract()
                        .asString())
                .contains("unknown_parameter");
    }
}
