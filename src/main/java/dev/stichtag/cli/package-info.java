/**
 * The {@code stichtag} command: a class for each subcommand, and one place where failures become messages and exit codes.
 *
 * <p>May use every other package.
 */
@NullMarked
package dev.stichtag.cli;

import org.jspecify.annotations.NullMarked;
