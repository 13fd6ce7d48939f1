/**
 * Computes features from the entity indexes.
 */
@NullMarked
package dev.stichtag.feature.engine;

import org.jspecify.annotations.NullMarked;
