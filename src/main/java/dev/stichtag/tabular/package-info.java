/**
 * Reads label files and writes training sets, as CSV and Parquet, a row at a time. Cells cross this package's edge as
 * canonical text, which {@link dev.stichtag.tabular.Field.Kind} defines.
 *
 * <p>Uses the JDK, Commons CSV, Parquet and Aircompressor; no other stichtag package, and no Quarkus.
 */
@NullMarked
package dev.stichtag.tabular;

import org.jspecify.annotations.NullMarked;
