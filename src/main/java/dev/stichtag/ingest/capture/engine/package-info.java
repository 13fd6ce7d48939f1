/** What runs in Debezium's JVM, and the messages that it exchanges with the service. It uses nothing else of ours. */
@NullMarked
package dev.stichtag.ingest.capture.engine;

import org.jspecify.annotations.NullMarked;
