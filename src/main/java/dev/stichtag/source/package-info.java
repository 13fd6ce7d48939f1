/**
 * Reads source databases: their tables' shapes, consistent snapshots, and pages of rows for the pollers. It never
 * writes to one, and every call blocks, so none is for the event loop.
 *
 * <p>Uses {@code change}, {@code contract}, {@code project} and {@code store}.
 */
@NullMarked
package dev.stichtag.source;

import org.jspecify.annotations.NullMarked;
