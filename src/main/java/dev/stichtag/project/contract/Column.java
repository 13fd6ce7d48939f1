package dev.stichtag.project.contract;

import dev.stichtag.value.ColumnType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column of one contract version.
 *
 * @param name its name in features and answers
 * @param sourceName its name in records
 * @param slot its name in history. A slot holds values of one type: a rename keeps it, a new type or a conversion
 *     starts another
 * @param physicalType as its file spells it, or empty
 * @param unsent whether a connector's records lack the values of that type
 * @param previous the same column in the version before
 * @param renamedFrom the former name that its file declares
 * @param conversion how a value of {@code previous} becomes one of this column, if a cast does not do
 */
public record Column(
        String name,
        String sourceName,
        String slot,
        ColumnType type,
        String physicalType,
        boolean unsent,
        TextComparison comparison,
        boolean required,
        List<Rule> rules,
        @Nullable Column previous,
        @Nullable String renamedFrom,
        @Nullable Conversion conversion) {

    /** Parts a slot into an identity and a type. No name can hold it. */
    static final char TYPE_MARK = '\t';

    /** The JSON parser interns the names of fields too, so that a {@link CompactMap} finds them without reading them. */
    public Column {
        sourceName = sourceName.intern();
        slot = slot.intern();
    }

    /** Stays the same as long as its values mean the same: across a rename and a new type, but not a conversion. */
    public String identity() {
        int mark = slot.indexOf(TYPE_MARK);
        return mark < 0 ? slot : slot.substring(0, mark);
    }

    /** Whether the slot holds this column's values as some version with another type admitted them. */
    boolean isOtherTypeIn(String otherSlot) {
        String identity = identity();
        return otherSlot.startsWith(identity)
                && (otherSlot.length() == identity.length() || otherSlot.charAt(identity.length()) == TYPE_MARK);
    }

    /** The same under another name, as a view's entity. */
    public Column named(String other) {
        return new Column(
                other,
                sourceName,
                slot,
                type,
                physicalType,
                unsent,
                comparison,
                required,
                rules,
                previous,
                renamedFrom,
                conversion);
    }

    boolean isRetyped() {
        return previous != null && !previous.type.equals(type);
    }

    /** Is equal for the values that its source takes for equal. */
    public String keyOf(String value) {
        return comparison.keyOf(type, value);
    }
}
