/**
 * The polling fallback, for a source that grants no replication slot.
 *
 * <p>Uses {@code source}, and the packages up to {@code ingest}.
 */
@NullMarked
package dev.stichtag.poll;

import org.jspecify.annotations.NullMarked;
