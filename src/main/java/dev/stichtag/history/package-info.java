/**
 * Every version of every row: appending changes exactly once, ranking them into timelines, and deriving from those the
 * deltas that features read. Also the quarantine, which holds what could not be appended.
 *
 * <p>Uses {@code change}, {@code contract}, {@code project} and {@code store}.
 */
@NullMarked
package dev.stichtag.history;

import org.jspecify.annotations.NullMarked;
