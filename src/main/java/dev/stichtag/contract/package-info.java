/**
 * Data contracts: reading them from ODCS files, admitting changes under them, and reading old versions of a row in
 * the shape of a newer contract.
 *
 * <p>Uses {@code change} and {@code yaml}, and nothing of Quarkus, Kafka or SQL.
 */
@NullMarked
package dev.stichtag.contract;

import org.jspecify.annotations.NullMarked;
