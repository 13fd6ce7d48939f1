package dev.stichtag.history.erasure;

import dev.stichtag.history.EntityIndexes;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.project.Project;
import dev.stichtag.project.Subject;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * What erasure and retention work with.
 *
 * @param reconciling whether a reconciliation is running, beside which neither starts
 * @param settled whether all pods that run have this project, so that none needs what it no longer does
 */
public record ErasureParts(
        StoreWriter store,
        Project project,
        StoredCatalog catalog,
        EntityIndexes entityIndexes,
        RecordRedactor redactor,
        List<DerivedData> derived,
        BooleanSupplier reconciling,
        BooleanSupplier settled) {
    /** One batch at a time erases, drops, or places a hold. */
    static final String LOCK = "erasure";

    <T> T inTurn(Function<Batch, T> work) {
        return store.batch(batch -> {
            batch.lock(LOCK);
            return work.apply(batch);
        });
    }

    Subject subject(String name) {
        Subject subject = Spelling.lookUp(project.subjects(), name);
        if (subject == null) {
            throw UserError.notFound(
                    "unknown_subject",
                    "the name of a subject in stichtag.yaml",
                    UserError.quote(name),
                    Spelling.suggest(name, project.subjects().keySet()));
        }
        return subject;
    }

    /** A subject's key as an owner, from its parts as a user spelled them. */
    String owner(Subject subject, List<String> key) {
        return Link.of(subject, catalog).owner(subject.rows().table().contract().rowKey(key));
    }
}
