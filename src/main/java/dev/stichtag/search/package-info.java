/**
 * Retrieval indexes: following history in the background, embedding texts, and answering searches as of any instant
 * and batch.
 *
 * <p>Uses the packages up to {@code feature}.
 */
@NullMarked
package dev.stichtag.search;

import org.jspecify.annotations.NullMarked;
