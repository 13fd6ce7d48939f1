package dev.stichtag.files;

/** A table that cannot be read or written as it is. The message is for the user: the place, the cause and the fix. */
public final class TableFileException extends RuntimeException {
    private static final int SHOWN_CHARACTERS = 60;

    public TableFileException(String message) {
        super(message);
    }

    public TableFileException(String message, Throwable cause) {
        super(message, cause);
    }

    /** Quotes a name or value from a file, cut short and with no control characters for a terminal to act on. */
    public static String quote(String text) {
        String shown = text.length() > SHOWN_CHARACTERS ? text.substring(0, SHOWN_CHARACTERS) + "..." : text;
        return '"' + shown.replaceAll("\\p{Cc}", " ") + '"';
    }

    public static TableFileException inCell(String place, String column, String value, CellException problem) {
        return new TableFileException(
                place + ", column " + quote(column) + ": " + quote(value) + " " + problem.getMessage(), problem);
    }
}
