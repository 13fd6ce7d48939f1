package dev.stichtag.cli;

import java.io.PrintWriter;
import java.util.Locale;

/** Shows how far long work has come: one line that is rewritten on a terminal, and a line now and then in a log. */
final class Progress {
    private final PrintWriter err;
    private final boolean terminal = System.console() != null;
    private long shownNanos = System.nanoTime();
    private boolean open;

    Progress(PrintWriter err) {
        this.err = err;
    }

    void show(String what, long done, long total) {
        if (System.nanoTime() - shownNanos >= (terminal ? 200 : 2000) * 1_000_000L) {
            shownNanos = System.nanoTime();
            err.printf(
                    Locale.ROOT,
                    terminal ? "\r%s: %,d of %,d (%d%%)" : "%s: %,d of %,d (%d%%)%n",
                    what,
                    done,
                    total,
                    total == 0 ? 100 : 100 * done / total);
            open = terminal;
        }
    }

    void end() {
        if (open) {
            err.println();
            open = false;
        }
    }
}
