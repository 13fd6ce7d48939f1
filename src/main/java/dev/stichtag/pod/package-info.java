/**
 * One running instance: its parts wired together, its background work, its status and its life inside Quarkus.
 *
 * <p>Uses the packages up to {@code ingest}.
 */
@NullMarked
package dev.stichtag.pod;

import org.jspecify.annotations.NullMarked;
