/**
 * The one path by which records enter the store, whether from Kafka, over HTTP or out of the quarantine: decode, check
 * against the contract, and write as one batch.
 *
 * <p>Uses the packages up to {@code watermark}.
 */
@NullMarked
package dev.stichtag.ingest;

import org.jspecify.annotations.NullMarked;
