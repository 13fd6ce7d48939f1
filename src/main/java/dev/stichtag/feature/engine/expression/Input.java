package dev.stichtag.feature.engine.expression;

import dev.stichtag.value.ColumnType;

/** @param sqlName quoted, as the expression has it */
public record Input(String sqlName, ColumnType type) {}
