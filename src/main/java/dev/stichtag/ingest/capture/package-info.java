/** Reads a source's log through a Debezium of our own, with no Kafka between. */
@NullMarked
package dev.stichtag.ingest.capture;

import org.jspecify.annotations.NullMarked;
