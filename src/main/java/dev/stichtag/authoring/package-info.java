/**
 * Help with writing contracts: drafting them from a source or its records, and comparing them with another version or
 * with the source.
 *
 * <p>Uses {@code project} and {@code source}, and needs no store.
 */
@NullMarked
package dev.stichtag.authoring;

import org.jspecify.annotations.NullMarked;
