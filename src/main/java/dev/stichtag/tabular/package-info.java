/**
 * Reads label files and history files, and writes training sets, as CSV and Parquet, a row at a time. Cells cross this
 * package's edge as canonical text, which {@link dev.stichtag.tabular.Field.Kind} defines.
 *
 * <p>Uses {@code change}, Commons CSV, Parquet and Aircompressor, and no Quarkus.
 */
@NullMarked
package dev.stichtag.tabular;

import org.jspecify.annotations.NullMarked;
