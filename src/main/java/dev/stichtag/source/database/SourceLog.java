package dev.stichtag.source.database;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A source's log, as capture needs to know it. Any call may throw a {@link SourceFailure}. */
public sealed interface SourceLog permits PostgresLog, MySqlLog {
    /**
     * Something that the source lacks for capture.
     *
     * @param fix the statements that provide it
     * @param unlogged the tables of which changes are not reaching us meanwhile, and never will
     */
    record Missing(String what, String fix, List<TableShape> unlogged) {
        Missing(String what, String fix) {
            this(what, fix, List.of());
        }

        @Override
        public String toString() {
            return what + ". " + fix;
        }
    }

    /** Every commit up to a time stands before a place in the log. */
    record End(long clockMicros, Predicate<Map<String, @Nullable Object>> isReachedBy) {}

    /** @param tables those to capture */
    List<Missing> missing(List<TableShape> tables);

    /** Why the log no longer holds all that follows a connector's position, or null. */
    @Nullable
    String loss(Map<String, @Nullable Object> position);

    /** Null where heartbeats move a quiet source's watermark. */
    @Nullable
    End end();

    /** Null where the source keeps nothing for us. */
    @Nullable
    Slot slot();

    /** Ends the connection that reads our slot, and drops the slot if that is asked. */
    void release(boolean drop);

    record Slot(String name, boolean active, long retainedBytes) {}
}
