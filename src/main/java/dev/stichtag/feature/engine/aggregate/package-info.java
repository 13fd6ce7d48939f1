/** The aggregates. Each adds a row, takes one out and gives its value, with no store and no framework. */
@NullMarked
package dev.stichtag.feature.engine.aggregate;

import org.jspecify.annotations.NullMarked;
