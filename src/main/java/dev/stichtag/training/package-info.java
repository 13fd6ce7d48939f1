/**
 * Training sets: each label of a file, with features as of its own time.
 *
 * <p>Uses {@code tabular}, and the packages up to {@code feature}.
 */
@NullMarked
package dev.stichtag.training;

import org.jspecify.annotations.NullMarked;
