/**
 * Erasure, holds and retention: which stored records must go, which may not, and what is erased as it arrives.
 */
@NullMarked
package dev.stichtag.history.erasure;

import org.jspecify.annotations.NullMarked;
