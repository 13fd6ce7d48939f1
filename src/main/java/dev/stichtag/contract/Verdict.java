package dev.stichtag.contract;

import dev.stichtag.change.Change;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a table's contract says to one change. */
public sealed interface Verdict {

    /** @param undeclared names of columns that the change has and the contract lacks */
    record Admitted(Contract contract, Change change, List<String> undeclared) implements Verdict {}

    /**
     * @param detail names columns and rules, and never quotes a value
     * @param readable what could be read of the change, if its key could
     */
    record Rejected(Cause cause, String detail, @Nullable Change readable) implements Verdict {}
}
