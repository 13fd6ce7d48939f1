package dev.stichtag.history.watermark;

/** How a source's changes reach us, which decides who can know that they are complete. */
enum Feed {
    KAFKA,
    /** From a connector of our own, in the order of the log. */
    CAPTURE,
    POLL,
    /** Over HTTP or from files. */
    PUSH
}
