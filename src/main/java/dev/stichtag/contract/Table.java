package dev.stichtag.contract;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Message;
import dev.stichtag.change.WireSettings;
import java.util.List;

/** A table of a source, with every version of its contract. */
public final class Table {
    private final List<Contract> versions;
    private final boolean retyped;

    /** @param versions oldest first */
    Table(List<Contract> versions) {
        this.versions = List.copyOf(versions);
        retyped =
                versions.stream().flatMap(version -> version.columns().stream()).anyMatch(Column::isRetyped);
    }

    /** The newest version, in whose shape rows are served. */
    public Contract contract() {
        return versions.get(versions.size() - 1);
    }

    public List<Contract> versions() {
        return versions;
    }

    public String name() {
        return contract().table();
    }

    public String source() {
        return contract().heading().source();
    }

    /**
     * The newest version whose shape the change has decides. An older one is never asked to excuse a broken rule, and
     * none is asked about a change committed since a later one's {@code since}.
     */
    public Verdict admit(Message.Envelope envelope, WireSettings settings) {
        Verdict broken = null;
        Verdict.Admitted admitted = null;
        for (int i = versions.size() - 1; i >= 0; i--) {
            Long since = versions.get(i).heading().sinceMicros();
            if (since != null && envelope.eventMicros() < since && i > 0) {
                continue;
            }
            Verdict verdict = Admission.judge(versions.get(i), envelope, settings);
            if (admitted != null) {
                if (verdict instanceof Verdict.Admitted older && readsDifferently(admitted, older)) {
                    return new Verdict.Rejected(
                            Cause.AMBIGUOUS_VERSION,
                            "The record has no schema, and versions "
                                    + older.contract().version() + " and "
                                    + admitted.contract().version()
                                    + " read other values from it; a version with 'since' settles which applies",
                            admitted.change());
                }
            } else if (verdict instanceof Verdict.Admitted newest) {
                if (!retyped || !envelope.schema().isEmpty()) {
                    return newest;
                }
                admitted = newest;
            } else if (!((Verdict.Rejected) verdict).cause().breaksTable()) {
                return verdict;
            } else if (broken == null) {
                broken = verdict;
            }
            if (since != null) {
                break;
            }
        }
        return admitted != null ? admitted : requireNonNull(broken);
    }

    private static boolean readsDifferently(Verdict.Admitted newer, Verdict.Admitted older) {
        return Image.of(newer.contract(), newer.change()).differsFrom(Image.of(newer.contract(), older.change()));
    }
}
