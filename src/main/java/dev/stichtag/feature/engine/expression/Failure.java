package dev.stichtag.feature.engine.expression;

/** In place of a value: PostgreSQL's error for these inputs. It fails a read only while its row counts. */
public record Failure(String reason) {}
