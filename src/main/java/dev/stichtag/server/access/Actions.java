package dev.stichtag.server.access;

import dev.stichtag.store.PageOfRows;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Actor;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The record of what operators did. Not for the event loop. */
public final class Actions {
    private final StoreWriter store;

    public record ActionPage(List<Action> actions, @Nullable String next) {}

    /** @param outcome null while it runs, and for good if its pod went away */
    public record Action(
            long id,
            Instant at,
            String action,
            Actor caller,
            @Nullable Object request,
            @Nullable Object outcome) {}

    private record Made(long id) {}

    public Actions(StoreWriter store) {
        this.store = store;
    }

    /**
     * Does the work, and returns its result. The record commits before the work begins, so no effect is ever without
     * one. The outcome is added when the work has ended.
     *
     * @param request what was asked for, as JSON, without any row's values
     */
    public <T extends Record> T perform(
            Caller caller, String name, Map<String, @Nullable Object> request, Supplier<T> work) {
        long id = store.write("""
                INSERT INTO action (id, at_us, name, caller, via, subject, request)
                VALUES (nextval('action_id'), micros(clock_timestamp()), $1, $2, $3, $4, $5) RETURNING id""", name, caller.name(), caller.via(), caller.subject(), Json.write(request))
                .get(0)
                .getLong(0);
        Object outcome = Map.of("failed", "internal");
        try {
            T result = work.get();
            outcome = result;
            return result;
        } catch (UserError e) {
            outcome = Map.of("failed", e.code());
            throw e;
        } catch (StoreFailures.Outage e) {
            outcome = Map.of("failed", "store_unavailable");
            throw e;
        } finally {
            end(id, outcome);
        }
    }

    /** As {@link #perform}, for work whose outcome is the id of what it made or changed. */
    public long performForId(Caller caller, String name, Map<String, @Nullable Object> request, LongSupplier work) {
        return perform(caller, name, request, () -> new Made(work.getAsLong())).id;
    }

    /** What is done stays done, so the caller gets its answer even if this fails. */
    private void end(long id, Object outcome) {
        try {
            store.write("UPDATE action SET outcome = $2 WHERE id = $1", id, Json.write(outcome));
        } catch (StoreFailures.Outage | StoreFailures.Rejected e) {
            Logger.getLogger(Actions.class)
                    .warnf("The outcome of action %d could not be recorded. %s", id, e.getMessage());
        }
    }

    /** Newest first. */
    public ActionPage list(@Nullable String caller, @Nullable String name, long beforeId, int limit) {
        PageOfRows page = PageOfRows.read(
                store,
                """
                SELECT * FROM action WHERE id < $1 AND ($2::text IS NULL OR $2 IN (caller, subject)) AND ($3::text IS NULL OR name = $3)
                ORDER BY id DESC LIMIT $4""",
                PageOfRows.WHOLE_ROW,
                limit,
                beforeId == 0 ? Long.MAX_VALUE : beforeId,
                caller,
                name,
                limit + 1L);
        return new ActionPage(page.rows().stream().map(Actions::describe).toList(), page.nextId());
    }

    private static Action describe(Row row) {
        String outcome = row.getString("outcome");
        return new Action(
                row.getLong("id"),
                Micros.instant(row.getLong("at_us")),
                row.getString("name"),
                new Actor(row.getString("caller"), row.getString("via"), row.getString("subject")),
                Json.parse(row.getString("request")),
                outcome == null ? null : Json.parse(outcome));
    }
}
