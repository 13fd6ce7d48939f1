/**
 * Who a caller is, by API key or OIDC token, which roles it has, and the record of what operators did.
 *
 * <p>Uses {@code change} and {@code store}.
 */
@NullMarked
package dev.stichtag.access;

import org.jspecify.annotations.NullMarked;
