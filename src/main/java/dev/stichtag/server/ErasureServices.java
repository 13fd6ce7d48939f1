package dev.stichtag.server;

import dev.stichtag.feature.decision.ErasedDecisions;
import dev.stichtag.feature.window.ErasedWindows;
import dev.stichtag.history.EntityIndexes;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.DerivedData;
import dev.stichtag.history.erasure.ErasureExport;
import dev.stichtag.history.erasure.ErasureParts;
import dev.stichtag.history.erasure.Erasures;
import dev.stichtag.history.erasure.Holds;
import dev.stichtag.history.erasure.Mentions;
import dev.stichtag.project.Project;
import dev.stichtag.project.Retention;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.reconcile.ErasedDifferences;
import dev.stichtag.store.Leases;
import dev.stichtag.store.Store;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;

/** Erasure, holds and retention of one pod. */
public record ErasureServices(
        ErasureParts parts,
        Erasures erasures,
        Holds holds,
        ErasureExport export,
        Mentions mentions,
        ErasedDecisions decisions) {
    private static final String PROJECT_LEASE = "project ";

    static ErasureServices of(Services services, EntityIndexes entityIndexes) {
        Store store = services.store();
        Leases leases = new Leases(store);
        String lease = leaseOf(services.project(), services.catalog());
        leases.hold(lease);
        List<DerivedData> derived = new ArrayList<>(List.of(
                services.search().derived(),
                new ErasedWindows(store, services.definitions(), services.evaluator()),
                new ErasedDifferences(store, services.definitions(), services.evaluator())));
        ErasureParts parts = new ErasureParts(
                store,
                services.project(),
                services.catalog(),
                entityIndexes,
                services.writer().redactor(),
                derived,
                services.reconciler().runs()::isAnyRunning,
                () -> !services.definitions().isBuilding() && !leases.isHeldOtherwise(PROJECT_LEASE, lease));
        Mentions mentions = new Mentions(parts);
        ErasedDecisions decisions = new ErasedDecisions(store, services.definitions(), mentions);
        derived.add(decisions);
        return new ErasureServices(
                parts, new Erasures(parts), new Holds(parts), new ErasureExport(parts), mentions, decisions);
    }

    /** Pods that keep the same share a lease, which one of them holds for as long as any runs. */
    static String leaseOf(Project project, StoredCatalog catalog) {
        List<Object> kept = new ArrayList<>(new TreeSet<>(project.indexes().keySet()));
        for (StoredTable table : catalog.tables().values()) {
            Retention retention = project.retention().get(table.name());
            kept.add(project.droppedColumns(table.table())
                    .map(ProtectedColumn::name)
                    .toList());
            kept.add(
                    retention == null
                            ? ""
                            : retention.age() + " " + retention.receipts() + " "
                                    + (retention.by() == null
                                            ? ""
                                            : retention.by().name()));
        }
        return PROJECT_LEASE + catalog.id() + " " + Digest.hex(Json.write(kept));
    }
}
