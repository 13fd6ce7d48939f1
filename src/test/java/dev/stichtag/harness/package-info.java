/** What the tests share: a real store, pods on it, project folders, and records as Debezium sends them. */
@NullMarked
package dev.stichtag.harness;

import org.jspecify.annotations.NullMarked;
