/**
 * The log of the reads on which models have decided, and what is known of them now.
 */
@NullMarked
package dev.stichtag.feature.decision;

import org.jspecify.annotations.NullMarked;
