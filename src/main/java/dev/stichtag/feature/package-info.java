/**
 * Features as of any instant and any batch: the definitions in force, the SQL that reads deltas and rollups, and the
 * answers with their caveats, receipts and lineage.
 *
 * <p>Uses the packages up to {@code watermark}.
 */
@NullMarked
package dev.stichtag.feature;

import org.jspecify.annotations.NullMarked;
