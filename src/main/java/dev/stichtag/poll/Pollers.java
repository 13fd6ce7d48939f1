package dev.stichtag.poll;

import dev.stichtag.change.Fields;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.ingest.Writer;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.store.Store;
import dev.stichtag.watermark.Watermarks;
import io.micrometer.core.instrument.MeterRegistry;

/** Polls the sources that ask for it. */
public final class Pollers implements AutoCloseable {

    public Pollers(
            io.vertx.core.Vertx vertx,
            Store store,
            Project project,
            StoredCatalog catalog,
            Writer writer,
            Watermarks watermarks,
            MeterRegistry meters) {}

    /** Called again and again on the source's own thread, with its pause between. Returns whether more is waiting. */
    public boolean poll(Source source) {
        return false;
    }

    /** For the status of a polled source. */
    public Fields status(Source source) {
        return new Fields();
    }

    @Override
    public void close() {}
}
