package dev.stichtag.tabular;

/** The formats of label files and training sets. */
public enum FileFormat {
    CSV,
    PARQUET
}
