package dev.stichtag.feature;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.value.Words;
import java.util.Collection;
import java.util.List;

/** Something that an answer does not know. */
public record Caveat(Code code, String detail) {

    public enum Code {
        AHEAD_OF_WATERMARK,
        BEFORE_HISTORY,
        QUARANTINED_CHANGES,
        LOSSY_SOURCE,
        STALE_SOURCE,
        UNAVAILABLE_VALUE,
        INEXACT_COMPARISON,
        REPAIRED,
        BEFORE_REPAIR,
        INCONSISTENT_CHANGES,
        RECONSTRUCTED,
        UNKNOWN_ENTITY,
        TEXT_CUT,
        INDEX_BEHIND,
        APPROXIMATE,
        VECTORS_BEHIND,
        TEXT_REFUSED,
        ERASED,
        IMMATURE;

        @JsonValue
        public String word() {
            return Words.of(this);
        }
    }

    public static List<Caveat> distinct(Collection<Caveat> caveats) {
        return caveats.isEmpty() ? List.of() : caveats.stream().distinct().toList();
    }

    public static Caveat reconstructed(String table) {
        return new Caveat(Code.RECONSTRUCTED, "The history of " + table + " before it was streamed is imported");
    }

    /** @param row which one, as in "a row of this entity" */
    public static Caveat beforeRepair(String row) {
        return new Caveat(
                Code.BEFORE_REPAIR,
                "Reconciliation later found " + row + " wrong, and it may have been wrong at this time");
    }

    /** @param whose as in "this entity" */
    public static Caveat erased(String whose) {
        return new Caveat(Code.ERASED, "Versions or values of " + whose + " were erased");
    }

    public static Caveat missingChange() {
        return new Caveat(Code.QUARANTINED_CHANGES, "The quarantine holds a change that is missing here");
    }

    public static Caveat lossy(String subject, String loss) {
        return new Caveat(Code.LOSSY_SOURCE, subject + " is polled: " + loss);
    }

    /** @param row which one, as in "a row of this entity" */
    public static Caveat inconsistent(String row) {
        return new Caveat(
                Code.INCONSISTENT_CHANGES,
                "The records of " + row
                        + " do not add up: a change is missing or has no time, or two rows share a key");
    }

    public static Caveat of(Mark mark) {
        return switch (mark) {
            case QUARANTINED -> new Caveat(Code.QUARANTINED_CHANGES, "The quarantine holds a change of this entity");
            case REPAIRED -> new Caveat(Code.REPAIRED, "Reconciliation has repaired a row of this entity");
            case BEFORE_REPAIR -> beforeRepair("a row of this entity");
            case ERASED -> erased("this entity");
            case CONTRADICTED -> inconsistent("a row of this entity");
        };
    }
}
