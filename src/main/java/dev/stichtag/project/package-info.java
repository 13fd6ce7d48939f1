/**
 * A user's project: {@code stichtag.yaml}, the contracts and the feature views, read and checked without a database.
 *
 * <p>Uses {@code change}, {@code yaml} and {@code contract}.
 */
@NullMarked
package dev.stichtag.project;

import org.jspecify.annotations.NullMarked;
