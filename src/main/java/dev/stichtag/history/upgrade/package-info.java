/** Moves a store of release 0.1.0 to the packed form. Nothing else reads the form before. */
@NullMarked
package dev.stichtag.history.upgrade;

import org.jspecify.annotations.NullMarked;
