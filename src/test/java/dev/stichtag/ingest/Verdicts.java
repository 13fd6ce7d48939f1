package dev.stichtag.ingest;

import dev.stichtag.change.InputRecord;
import dev.stichtag.contract.Cause;
import dev.stichtag.contract.Verdict;
import dev.stichtag.history.Quarantine;
import java.util.List;

/** Shows tests what a writer would make of a record, without writing it. */
public final class Verdicts {
    private Verdicts() {}

    public static Verdict of(Writer writer, InputRecord record) {
        Judged judged = writer.judge(List.of(record)).get(0);
        if (judged instanceof Judged.Rejected rejected) {
            Quarantine.Entry entry = rejected.entry();
            return new Verdict.Rejected(entry.cause(), entry.detail(), entry.keyed() ? entry.change() : null);
        }
        return judged instanceof Judged.Admitted admitted
                ? admitted.verdict()
                : new Verdict.Rejected(Cause.UNREADABLE, "The record is no change of a table with a contract", null);
    }
}
