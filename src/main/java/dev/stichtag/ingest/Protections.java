package dev.stichtag.ingest;

import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.Protection;
import dev.stichtag.project.contract.Table;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.Message;
import dev.stichtag.source.debezium.RedactedRecords;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Dialect;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The protection of each table, and what the quarantine may keep of a record because of it. */
final class Protections {
    private final Map<String, Protection> byTable = new HashMap<>();
    private final Set<String> sources = new HashSet<>();

    /** @throws UserError if the store's hashes were made in another way */
    Protections(Project project, StoredCatalog catalog, StoreWriter store) {
        project.tableOptions().forEach((name, options) -> {
            Table table = catalog.table(name).table();
            byTable.put(name, options.protect(table));
            sources.add(table.source());
        });
        ProtectionLog.record(store, catalog, byTable);
    }

    Message.Envelope apply(Message.Envelope change, StoredTable table, Source source) {
        Protection protection = byTable.get(table.name());
        return protection == null ? change : protection.apply(change, source.wire());
    }

    /** @param change after {@link #apply} */
    InputRecord keepable(InputRecord record, Message.Envelope change, StoredTable table, Source source) {
        return byTable.containsKey(table.name()) || mayQuoteOtherTables(source)
                ? RedactedRecords.of(record, change, table.contract().heading().physicalName())
                : record;
    }

    /** @param erased whether it is known to hold an erased value */
    InputRecord keepableUnread(InputRecord record, TopicRouter.Route route, boolean erased) {
        Source source = route.source();
        StoredTable table = route.table();
        boolean harmless = source == null
                ? byTable.isEmpty()
                : !sources.contains(source.name())
                        || (table != null
                                && !byTable.containsKey(table.name())
                                && !route.routed()
                                && !mayQuoteOtherTables(source));
        return harmless && !erased ? record : RedactedRecords.withoutContent(record);
    }

    /** MySQL's {@code source.query} is the statement, which can name the values of any table. */
    private boolean mayQuoteOtherTables(Source source) {
        return source.wire().dialect() == Dialect.MYSQL && sources.contains(source.name());
    }
}
