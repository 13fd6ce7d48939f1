/**
 * History as versions with their validity, for a lakehouse.
 */
@NullMarked
package dev.stichtag.feature.export;

import org.jspecify.annotations.NullMarked;
