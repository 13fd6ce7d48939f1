package dev.stichtag.files;

/** What is wrong with one cell, worded to follow its value. A caller that knows the cell's place adds it. */
public final class CellException extends RuntimeException {
    CellException(String problem) {
        super(problem);
    }

    public CellException(String problem, Throwable cause) {
        super(problem, cause);
    }
}
