/** Evaluates a user's expression as PostgreSQL does: in Java where it can, and else in the store. */
@NullMarked
package dev.stichtag.feature.engine.expression;

import org.jspecify.annotations.NullMarked;
