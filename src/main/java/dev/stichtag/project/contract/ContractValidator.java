package dev.stichtag.project.contract;

import static java.util.Objects.requireNonNull;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.source.debezium.FieldDecoder;
import dev.stichtag.source.debezium.FieldNames;
import dev.stichtag.source.debezium.Message;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.RecordMetadata;
import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.CompactMap;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Values;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks one change against one contract version, and reads its values. */
final class ContractValidator {

    private final Contract contract;
    private final Message.Envelope envelope;
    private final @Nullable String shard;
    private final ConnectorSettings settings;
    private final Map<String, @Nullable String> values;
    private Set<String> unavailable = Set.of();
    private @Nullable QuarantineCause cause;
    private String detail = "";

    private ContractValidator(
            Contract contract, Message.Envelope envelope, @Nullable String shard, ConnectorSettings settings) {
        this.shard = shard;
        this.contract = contract;
        this.envelope = envelope;
        this.settings = settings;
        values = new CompactMap<>(contract.columns().size());
    }

    /** @param shard see {@link RowEvidence#table} */
    static Validation validate(
            Contract contract, Message.Envelope envelope, @Nullable String shard, ConnectorSettings settings) {
        return new ContractValidator(contract, envelope, shard, settings).validate();
    }

    private Validation validate() {
        if (envelope.op() == Op.TRUNCATE) {
            return verdict(change(Keys.TABLE, Op.TRUNCATE, null, RowEvidence.Form.WHOLE), List.of(), null);
        }
        boolean keyed = checkKeyColumns();
        if (envelope.op() == Op.DELETE) {
            RowEvidence.Form form = keyed ? RowEvidence.Form.WHOLE : RowEvidence.Form.HALF;
            return verdict(
                    delete(keyed ? requireNonNull(envelope.key()) : envelope.row(), envelope.row(), form),
                    List.of(),
                    null);
        }
        List<String> undeclared = readRow();
        String key = key();
        Map<String, @Nullable Object> rowBefore = envelope.metadata().before();
        if (key == null || rowBefore == null) {
            return verdict(
                    key == null ? null : change(key, envelope.op(), null, RowEvidence.Form.WHOLE), undeclared, null);
        }
        Map<String, @Nullable String> before =
                BeforeImage.read(contract.columns(), rowBefore, envelope.row(), envelope, settings);
        Change vacated = changesKey(before)
                ? new ContractValidator(contract, envelope, shard, settings)
                        .delete(rowBefore, rowBefore, RowEvidence.Form.SPLIT)
                : null;
        return vacated == null || vacated.key().equals(key)
                ? verdict(change(key, envelope.op(), before, RowEvidence.Form.WHOLE), undeclared, null)
                : verdict(change(key, Op.CREATE, null, RowEvidence.Form.SPLIT), undeclared, vacated);
    }

    private Validation verdict(@Nullable Change change, List<String> undeclared, @Nullable Change vacated) {
        return cause != null
                ? new Validation.Rejected(cause, detail, change)
                : new Validation.Admitted(contract, requireNonNull(change), undeclared, vacated);
    }

    private boolean changesKey(Map<String, @Nullable String> before) {
        for (Column column : contract.key()) {
            if (before.get(column.slot()) != null) {
                return true;
            }
        }
        return false;
    }

    /** Null if it has no key, and nothing else to find its row by. */
    private @Nullable Change delete(
            Map<String, @Nullable Object> keyFields, Map<String, @Nullable Object> row, RowEvidence.Form form) {
        Map<String, @Nullable String> before = null;
        if (envelope.origin() == Origin.LOG) {
            before = BeforeImage.read(contract.nonKey(), row, Map.of(), envelope, settings);
            boolean blank = before.values().stream().allMatch(RowEvidence::isBlank);
            // Nulls alone say nothing. Zeros may be values, which tell two rows of one key apart.
            before = !contract.nonKey().isEmpty() && before.values().stream().allMatch(Objects::isNull) ? null : before;
            if (!blank && settings.dialect() == Dialect.POSTGRES && lacksKey(keyFields)) {
                BeforeImage.read(contract.key(), keyFields, Map.of(), envelope, settings)
                        .forEach(values::put);
                return change(Keys.TABLE, Op.DELETE, before, form);
            }
        }
        readKey(keyFields);
        String key = key();
        return key == null ? null : change(key, Op.DELETE, before, form);
    }

    /** Whether a part is null, or is the empty text that Debezium fills in for a UUID. */
    private boolean lacksKey(Map<String, @Nullable Object> fields) {
        for (Column column : contract.key()) {
            String name = nameIn(fields, column);
            Object value = name == null ? null : fields.get(name);
            if (name != null
                    && (value == null || (value.equals("") && column.type().kind() == ColumnType.Kind.UUID))) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether the record's key is the table's. */
    private boolean checkKeyColumns() {
        Map<String, @Nullable Object> key = envelope.key();
        if (key == null) {
            return false;
        }
        int parts = 0;
        for (String name : key.keySet()) {
            parts += isRoutersOnly(name) ? 0 : 1;
        }
        boolean same = parts == contract.key().size();
        for (Column column : contract.key()) {
            same &= nameIn(key, column) != null;
        }
        if (!same && settings.get("message.key.columns", "").isEmpty()) {
            fail(
                    QuarantineCause.KEY_CHANGED,
                    "The record's key is " + Words.printable(key.keySet().toString()) + ", and the contract's is "
                            + contract.key().stream().map(Column::sourceName).toList());
        }
        return same;
    }

    /** Whether a field of the record's key only names the physical table. A contract may make it a part of its key. */
    private boolean isRoutersOnly(String name) {
        boolean routers = settings.isRouterField(name)
                || (shard != null
                        && !envelope.row().isEmpty()
                        && !envelope.row().containsKey(name));
        return routers
                && contract.key().stream()
                        .noneMatch(column -> column.sourceName().equalsIgnoreCase(name));
    }

    private void readKey(Map<String, @Nullable Object> fields) {
        for (Column column : contract.key()) {
            String name = nameIn(fields, column);
            if (name != null) {
                read(column, name, fields.get(name));
            }
        }
    }

    private List<String> readRow() {
        Map<String, @Nullable Object> row = envelope.row();
        List<String> declared = new ArrayList<>(row.size());
        for (Column column : contract.columns()) {
            String name = nameIn(row, column);
            if ((name == null || row.get(name) == null) && isUnsent(column)) {
                // It stays unknown.
                Stream.ofNullable(name).forEach(declared::add);
            } else if (name == null) {
                fail(QuarantineCause.COLUMN_GONE, "The column " + column.sourceName() + " is gone or renamed");
            } else {
                declared.add(name);
                checkRules(column, read(column, name, row.get(name)));
            }
        }
        if (declared.size() == row.size()) {
            return List.of();
        }
        List<String> undeclared =
                row.keySet().stream().filter(name -> !declared.contains(name)).toList();
        undeclared.forEach(name -> keep(name, row.get(name)));
        return undeclared;
    }

    private boolean isUnsent(Column column) {
        return column.unsent() && !envelope.origin().isOwnReading();
    }

    /** Gives what stands in for the value, if it is withheld. */
    private @Nullable WithheldValue read(Column column, String name, @Nullable Object value) {
        WithheldValue withheld = WithheldValue.read(value);
        try {
            if (withheld != null) {
                readWithheld(column, withheld);
            } else if (settings.isUnavailable(value)) {
                markUnavailable(column.slot());
            } else if (value == null && mayBeUnchanged(column)) {
                markUnavailable(column.slot());
                if (!column.required()) {
                    values.put(column.slot(), null);
                }
            } else {
                values.put(
                        column.slot(),
                        value == null ? null : canonical(column.type(), name, value, envelope, settings));
            }
        } catch (BadValue e) {
            if (!e.isLost()) {
                fail(
                        e.isRetyped() ? QuarantineCause.COLUMN_RETYPED : QuarantineCause.UNSTORABLE,
                        "The value of " + column.name() + ", declared as " + column.type() + ", " + e.reason());
            }
        }
        return withheld;
    }

    /** Whether a null may stand for a large value that an update left alone. A whole row before proves that it does not. */
    private boolean mayBeUnchanged(Column column) {
        return (envelope.op() == Op.UPDATE
                        ? envelope.metadata().before() == null
                        : envelope.metadata().rekeyed())
                && settings.hidesUnchanged(column.type());
    }

    /**
     * Without a hash the slot is left out, and so unknown. A null would contradict a delivery of the same change from
     * before or after the column was dropped.
     */
    private void readWithheld(Column column, WithheldValue withheld) {
        if (withheld.treatment() == WithheldValue.Treatment.UNDECLARED) {
            return;
        }
        String hash = withheld.hash(column.type());
        if (hash != null) {
            values.put(column.slot(), Values.parse(column.type(), hash));
        }
        if (withheld.unfit().contains(column.type().toString())) {
            fail(
                    withheld.unstorable() ? QuarantineCause.UNSTORABLE : QuarantineCause.COLUMN_RETYPED,
                    "The protected value of " + column.name() + " is none of " + column.type());
        }
    }

    /** @throws BadValue if the type cannot hold the value of this field */
    static String canonical(
            ColumnType type, String name, Object value, Message.Envelope envelope, ConnectorSettings settings) {
        return envelope.origin().isOwnReading()
                ? Values.parse(type, value.toString())
                : FieldDecoder.read(type, value, envelope.schema().get(name), settings);
    }

    private void keep(String name, @Nullable Object value) {
        if (WithheldValue.read(value) != null) {
            return;
        }
        try {
            Values.requireStorable(name);
            Values.requireStorable(value);
            if (settings.isUnavailable(value)) {
                markUnavailable(UndeclaredColumn.slot(name));
            } else {
                values.put(
                        UndeclaredColumn.slot(name),
                        envelope.origin().isOwnReading()
                                ? UndeclaredColumn.keepText(value)
                                : UndeclaredColumn.keep(value, envelope.schema().get(name), settings));
            }
        } catch (BadValue e) {
            fail(QuarantineCause.UNSTORABLE, "The value of " + Words.printable(name) + " " + e.reason());
        }
    }

    private void markUnavailable(String slot) {
        unavailable = new TreeSet<>(unavailable);
        unavailable.add(slot);
    }

    private void checkRules(Column column, @Nullable WithheldValue withheld) {
        if (withheld != null) {
            column.rules().stream()
                    .filter(rule -> withheld.treatment() != WithheldValue.Treatment.UNDECLARED
                            && withheld.broken().contains(rule.text()))
                    .forEach(rule -> fail(QuarantineCause.RULE, column.name() + " must be " + rule.text()));
            return;
        }
        String value = values.get(column.slot());
        if (value == null) {
            if (column.required()
                    && values.containsKey(column.slot())
                    && !contract.key().contains(column)) {
                fail(QuarantineCause.RULE, column.name() + " must not be null");
            }
            return;
        }
        for (Rule rule : column.rules()) {
            if (!rule.holds().test(value)) {
                fail(QuarantineCause.RULE, column.name() + " must be " + rule.text());
            }
        }
    }

    private @Nullable String key() {
        List<String> parts = new ArrayList<>(contract.key().size());
        for (Column column : contract.key()) {
            String value = values.get(column.slot());
            if (value == null) {
                fail(QuarantineCause.NO_KEY, "The change has no value for the key column " + column.name());
                return null;
            }
            parts.add(Values.keyPart(column.type(), value));
        }
        String key = Keys.join(parts);
        if (!Keys.fits(key)) {
            fail(QuarantineCause.UNSTORABLE, "The key is longer than " + Keys.MAX_BYTES + " bytes");
            return null;
        }
        return key;
    }

    /** The first fault stands, unless a later one is the whole table's. */
    private void fail(QuarantineCause found, String why) {
        if (cause == null || (found.breaksTable() && !cause.breaksTable())) {
            cause = found;
            detail = why;
        }
    }

    private Change change(String key, Op op, @Nullable Map<String, @Nullable String> before, RowEvidence.Form form) {
        RecordMetadata metadata = envelope.metadata();
        return envelope.toChange(
                key,
                op,
                values,
                unavailable,
                new RowEvidence(shard, metadata.order(), metadata.offset(), before, form));
    }

    private static @Nullable String nameIn(Map<String, @Nullable Object> fields, Column column) {
        return FieldNames.find(fields, column.sourceName());
    }
}
