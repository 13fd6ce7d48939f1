/**
 * The PostgreSQL store: connections, migrations, numbered batches, locks and leases, and the local server that is used
 * when no other is given.
 *
 * <p>Uses {@code change}.
 */
@NullMarked
package dev.stichtag.store;

import org.jspecify.annotations.NullMarked;
