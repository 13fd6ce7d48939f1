/**
 * A real source database, Kafka broker and Debezium connector on this computer, for the demo and the end-to-end tests.
 * The broker and the connector are child processes with their own jars. May use {@code store}.
 */
@NullMarked
package dev.stichtag.demo;

import org.jspecify.annotations.NullMarked;
