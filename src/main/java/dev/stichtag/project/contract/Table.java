package dev.stichtag.project.contract;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.source.debezium.Message;
import dev.stichtag.source.debezium.Op;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A table of a source, with every version of its contract. */
public final class Table {
    private final List<Contract> versions;
    private final boolean retyped;
    private final Shards shards;

    /** @param versions oldest first */
    Table(List<Contract> versions) {
        this.versions = List.copyOf(versions);
        shards = new Shards(versions);
        retyped =
                versions.stream().flatMap(version -> version.columns().stream()).anyMatch(Column::isRetyped);
    }

    /** The table that a node names. Null without a name, and with a mistake if no contract has it. */
    public static @Nullable Table named(Yaml node, @Nullable String name, Map<String, Table> tables) {
        return node.lookUp(tables, name, "No contract has the table ");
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
    public Validation admit(Message.Envelope envelope, ConnectorSettings settings) {
        String shard = shards.of(envelope, settings);
        Validation broken = null;
        Validation.Admitted admitted = null;
        for (int i = newestFor(envelope.eventMicros()); i >= 0; i--) {
            Validation verdict = ContractValidator.validate(versions.get(i), envelope, shard, settings);
            if (admitted != null) {
                if (verdict instanceof Validation.Admitted older && readsDifferently(admitted, older)) {
                    if (hasTypesOfALaterTime(admitted.contract(), envelope.eventMicros())) {
                        admitted = older;
                        continue;
                    }
                    return new Validation.Rejected(
                            QuarantineCause.AMBIGUOUS_VERSION,
                            "The record has no schema, and versions "
                                    + older.contract().version() + " and "
                                    + admitted.contract().version()
                                    + " read other values from it; a version with 'since' settles which applies",
                            admitted.change());
                }
            } else if (verdict instanceof Validation.Admitted newest) {
                if (!retyped || !envelope.schema().isEmpty()) {
                    return newest;
                }
                admitted = newest;
            } else if (!isOfAnotherShape((Validation.Rejected) verdict, envelope)) {
                return verdict;
            } else if (broken == null) {
                broken = verdict;
            }
            if (startsEra(i)) {
                break;
            }
        }
        return admitted != null ? admitted : requireNonNull(broken);
    }

    /** A history table is exported in the shape that its table has today, however old its rows are. */
    public Validation admitImported(Message.Envelope envelope, ConnectorSettings settings) {
        return ContractValidator.validate(contract(), envelope, null, settings);
    }

    /** Stands in a row for a value that is not known. */
    public static Object unknownValue() {
        return WithheldValue.NOTHING.toJson();
    }

    /** A version's {@code since} binds all later ones too, whether or not they repeat it. */
    private int newestFor(long eventMicros) {
        for (int i = 1; i < versions.size(); i++) {
            Long since = versions.get(i).heading().sinceMicros();
            if (since != null && eventMicros < since) {
                return i - 1;
            }
        }
        return versions.size() - 1;
    }

    /** A recorded version cannot be given a {@code since}. The next one, with the same types, says it for both. */
    private boolean hasTypesOfALaterTime(Contract contract, long eventMicros) {
        int next = newestFor(eventMicros) + 1;
        return next < versions.size()
                && contract.equals(versions.get(next - 1))
                && versions.get(next).columns().stream()
                        .noneMatch(column -> column.isRetyped() || column.conversion() != null);
    }

    /** Whether the version is the first with its {@code since}. A later one that repeats it was copied from it. */
    private boolean startsEra(int index) {
        Long since = versions.get(index).heading().sinceMicros();
        return since != null
                && (index == 0
                        || !since.equals(versions.get(index - 1).heading().sinceMicros()));
    }

    /** A delete without a record key shows a renamed key column only by lacking it. */
    private static boolean isOfAnotherShape(Validation.Rejected verdict, Message.Envelope envelope) {
        return verdict.cause().breaksTable()
                || (verdict.cause() == QuarantineCause.NO_KEY && envelope.op() == Op.DELETE);
    }

    private static boolean readsDifferently(Validation.Admitted newer, Validation.Admitted older) {
        return RowImage.of(newer.contract(), newer.change()).differsFrom(RowImage.of(newer.contract(), older.change()));
    }
}
