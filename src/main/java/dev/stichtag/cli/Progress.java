package dev.stichtag.cli;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.function.Supplier;

/** Shows how far long work has come: one line that is rewritten on a terminal, and a line now and then in a log. */
final class Progress {
    private final PrintWriter err;
    private final boolean terminal = System.console() != null;
    private long shownNanos = System.nanoTime();
    private boolean open;
    private String said = "";

    Progress(PrintWriter err) {
        this.err = err;
    }

    void show(String what, long done, long total) {
        show(() -> String.format(
                Locale.ROOT, "%s: %,d of %,d (%d%%)", what, done, total, total == 0 ? 100 : 100 * done / total));
    }

    void show(String what, long done) {
        show(() -> String.format(Locale.ROOT, "%-50s %,12d", what, done));
    }

    /** For a sentence, which may be too long to be rewritten in place. */
    void say(String what) {
        if (System.nanoTime() - shownNanos >= 2_000_000_000L && !what.equals(said)) {
            shownNanos = System.nanoTime();
            said = what;
            err.println(what);
        }
    }

    private void show(Supplier<String> line) {
        if (System.nanoTime() - shownNanos >= (terminal ? 200 : 2000) * 1_000_000L) {
            shownNanos = System.nanoTime();
            err.print(terminal ? "\r" + line.get() : line.get() + "\n");
            err.flush();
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
