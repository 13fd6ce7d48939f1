package dev.stichtag.feature.decision;

import dev.stichtag.value.Actor;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A decision as the log has it.
 *
 * @param request null once it is erased, as the result is
 */
public record StoredDecision(
        String id,
        Instant recorded,
        @Nullable String model,
        Actor caller,
        @Nullable DecisionRequest request,
        String receipt,
        Instant asOf,
        @Nullable Object result,
        @Nullable Instant resultRecorded,
        @Nullable Instant erased) {

    static StoredDecision of(Row row) {
        String request = row.getString("request");
        String result = row.getString("result");
        return new StoredDecision(
                row.getString("id"),
                Micros.instant(row.getLong("recorded_us")),
                row.getString("model"),
                callerOf(row),
                request == null ? null : DecisionRequest.parse(request),
                row.getString("receipt"),
                Micros.instant(row.getLong("as_of_us")),
                result == null ? null : Json.parse(result),
                Micros.instantOrNull(row.getLong("result_us")),
                Micros.instantOrNull(row.getLong("erased_us")));
    }

    static Actor callerOf(Row row) {
        return new Actor(row.getString("caller"), row.getString("via"), row.getString("subject"));
    }

    static UserError unknown(String id) {
        return UserError.notFound(
                "unknown_decision",
                "the id of a decision that is recorded and retained",
                UserError.quote(id),
                "List them at /v1/decisions.");
    }

    static UserError ofAnotherCaller() {
        return UserError.forbidden(
                "forbidden", "the caller that made the decision", "another", "Use its key or token.");
    }
}
