package dev.stichtag.files;

/** The sizes that bound a reader's memory and time. docs/reference/label-files.md states them. */
public final class Limits {
    public static final int MEBIBYTE = 1 << 20;

    public static final int COLUMNS = 4096;
    public static final int ROW_CHARACTERS = 4_000_000;
    public static final int LINES_ABOVE_HEADER = 100;
    public static final long TEXT_BYTES = 8192L * MEBIBYTE;
    public static final int FOOTER_BYTES = 64 * MEBIBYTE;
    public static final int ROW_GROUP_BYTES = 512 * MEBIBYTE;
    public static final int PAGE_BYTES = 128 * MEBIBYTE;

    private Limits() {}

    public static void requireColumns(int count, String place) {
        if (count > COLUMNS) {
            throw new TableFileException(
                    place + " has " + count + " columns, and the limit is " + COLUMNS + ". Drop the unneeded ones.");
        }
    }

    public static String mebibytes(long bytes) {
        return (bytes + MEBIBYTE - 1) / MEBIBYTE + " MiB";
    }
}
