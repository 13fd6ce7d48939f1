/**
 * The HTTP interface: routes, their parameters and limits, problem documents and probes. {@code META-INF/openapi.yaml}
 * describes it.
 *
 * <p>Uses the packages up to {@code pod} and {@code console}.
 */
@NullMarked
package dev.stichtag.api;

import org.jspecify.annotations.NullMarked;
