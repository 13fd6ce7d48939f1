package dev.stichtag.ingest.capture.engine;

import io.debezium.document.DocumentReader;
import io.debezium.document.DocumentWriter;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** The schema history that the service has sent, and what Debezium adds to it. */
public final class RelayedSchemaHistory extends AbstractSchemaHistory {
    /** Debezium makes this class by its name, and can hand it nothing. */
    static final List<String> RECORDS = Collections.synchronizedList(new ArrayList<>());

    static List<String> from(int first) {
        synchronized (RECORDS) {
            return List.copyOf(RECORDS.subList(first, RECORDS.size()));
        }
    }

    @Override
    protected void storeRecord(HistoryRecord record) {
        try {
            RECORDS.add(DocumentWriter.defaultWriter().write(record.document()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    protected void recoverRecords(Consumer<HistoryRecord> records) {
        try {
            for (String record : from(0)) {
                records.accept(new HistoryRecord(DocumentReader.defaultReader().read(record)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public boolean storageExists() {
        return true;
    }

    @Override
    public boolean exists() {
        return !RECORDS.isEmpty();
    }
}
