package dev.stichtag.history;

import dev.stichtag.change.Change;
import dev.stichtag.change.Coordinates;

/** An admitted change on its way into history. */
public record Arrival(Change change, int contractId, Coordinates coordinates) {

    /** What history made of it. */
    public enum Result {
        APPLIED,
        DUPLICATE,
        /** Its identity is stored, with another operation or other values. */
        CONFLICT,
        /** Its position and its time contradict those of another change of the key. */
        POSITION_RESET
    }
}
