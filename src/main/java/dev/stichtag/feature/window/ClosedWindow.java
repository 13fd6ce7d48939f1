package dev.stichtag.feature.window;

/**
 * One entity's window that the watermark has passed.
 *
 * @param closesMicros its end plus the grace
 * @param closedBy the number of the batch that closed it
 */
record ClosedWindow(String entity, long startMicros, long endMicros, long closesMicros, long closedBy) {}
