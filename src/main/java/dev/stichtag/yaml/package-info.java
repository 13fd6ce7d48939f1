/**
 * Users' YAML files as trees that know their lines, and the mistakes found in them.
 *
 * <p>Uses {@code change} for spelling only.
 */
@NullMarked
package dev.stichtag.yaml;

import org.jspecify.annotations.NullMarked;
