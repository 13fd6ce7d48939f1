/**
 * The folder of Parquet files into which history is exported.
 */
@NullMarked
package dev.stichtag.cli.export;

import org.jspecify.annotations.NullMarked;
