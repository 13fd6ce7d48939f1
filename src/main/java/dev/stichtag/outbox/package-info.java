/**
 * Outgoing events: their ids and keys, and writing them where Debezium finds them, in the transaction of their cause.
 *
 * <p>Uses {@code change} and {@code store}.
 */
@NullMarked
package dev.stichtag.outbox;

import org.jspecify.annotations.NullMarked;
