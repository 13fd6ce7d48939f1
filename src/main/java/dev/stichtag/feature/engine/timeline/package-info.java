/** An entity's deltas in memory, and the cache that keeps them. It knows nothing of features. */
@NullMarked
package dev.stichtag.feature.engine.timeline;

import org.jspecify.annotations.NullMarked;
