package dev.stichtag.change;

/** The kind of database behind a source. It decides how positions and column types are read. */
public enum Dialect {
    POSTGRES,
    MYSQL,
    SQLSERVER
}
