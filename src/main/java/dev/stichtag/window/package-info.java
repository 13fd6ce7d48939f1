/**
 * Closed tumbling windows: closing them when the watermark has passed, recording what late changes do to them, and
 * listing both.
 *
 * <p>Uses the packages up to {@code feature}.
 */
@NullMarked
package dev.stichtag.window;

import org.jspecify.annotations.NullMarked;
