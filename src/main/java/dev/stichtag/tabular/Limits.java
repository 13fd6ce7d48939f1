package dev.stichtag.tabular;

/** The sizes that bound a reader's memory and time. docs/label-files.md states them. */
final class Limits {
    static final int MEBIBYTE = 1 << 20;

    static final int COLUMNS = 4096;
    static final int ROW_CHARACTERS = 4_000_000;
    static final int LINES_ABOVE_HEADER = 100;
    static final long TEXT_BYTES = 8192L * MEBIBYTE;
    static final int FOOTER_BYTES = 64 * MEBIBYTE;
    static final int ROW_GROUP_BYTES = 512 * MEBIBYTE;
    static final int PAGE_BYTES = 128 * MEBIBYTE;

    private Limits() {}

    static void requireColumns(int count, String place) {
        if (count > COLUMNS) {
            throw new TabularException(
                    place + " has " + count + " columns, and the limit is " + COLUMNS + ". Drop the unneeded ones.");
        }
    }

    static String mebibytes(long bytes) {
        return (bytes + MEBIBYTE - 1) / MEBIBYTE + " MiB";
    }
}
