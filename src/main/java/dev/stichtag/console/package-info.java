/**
 * The reads that the console needs beyond features, rows and windows: a project's outline, a table's traffic, and a
 * row's changes at one instant. The console's own files are under {@code META-INF/resources}.
 *
 * <p>Uses the packages up to {@code feature}.
 */
@NullMarked
package dev.stichtag.console;

import org.jspecify.annotations.NullMarked;
