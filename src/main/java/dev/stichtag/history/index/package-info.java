/** How entity indexes are stored: batches append their deltas, and the sealer gathers them by entity. */
@NullMarked
package dev.stichtag.history.index;

import org.jspecify.annotations.NullMarked;
