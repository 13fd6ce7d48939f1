/**
 * How far each source is known to be complete: commit times, transaction markers, Kafka offsets, and the watermark that
 * follows from them.
 *
 * <p>Uses {@code change}, {@code project}, {@code store} and {@code history}.
 */
@NullMarked
package dev.stichtag.watermark;

import org.jspecify.annotations.NullMarked;
