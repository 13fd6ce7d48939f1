/**
 * What Debezium says, in our words: records, envelopes, positions, column types and their exact values.
 *
 * <p>Uses no other package of stichtag, and nothing of Quarkus, Kafka or SQL.
 */
@NullMarked
package dev.stichtag.change;

import org.jspecify.annotations.NullMarked;
