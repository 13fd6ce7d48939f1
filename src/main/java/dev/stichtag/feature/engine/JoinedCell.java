package dev.stichtag.feature.engine;

import org.jspecify.annotations.Nullable;

/**
 * What a row gives a feature with lookups. It holds for as long as its join does.
 *
 * @param number see {@link CellNumbers}
 * @param object if there is no number: see {@link Cell#compact}
 */
record JoinedCell(Join join, long number, @Nullable Object object) {}
