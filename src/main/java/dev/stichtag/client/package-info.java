/**
 * Talks to a running service over HTTP, for the commands and the demo.
 *
 * <p>Uses {@code change}.
 */
@NullMarked
package dev.stichtag.client;

import org.jspecify.annotations.NullMarked;
