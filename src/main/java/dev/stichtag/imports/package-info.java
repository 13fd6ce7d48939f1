/**
 * Loads a history table from a CSV or Parquet file: checks all of it, and then writes its rows as versions of origin
 * {@code import}. Reads through {@code tabular}, and writes through {@code ingest}.
 */
@NullMarked
package dev.stichtag.imports;

import org.jspecify.annotations.NullMarked;
