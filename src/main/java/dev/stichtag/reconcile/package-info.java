/**
 * Reconciliation: proves the stream against one consistent snapshot of its source, logs every difference, and repairs
 * what the stream has lost.
 *
 * <p>Uses {@code source}, and the packages up to {@code ingest}.
 */
@NullMarked
package dev.stichtag.reconcile;

import org.jspecify.annotations.NullMarked;
