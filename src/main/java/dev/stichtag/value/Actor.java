package dev.stichtag.value;

import org.jspecify.annotations.Nullable;

/**
 * Who did something, as it goes on record.
 *
 * @param via {@code key}, a token's issuer, or {@code none}
 * @param subject of a token
 */
public record Actor(String name, String via, @Nullable String subject) {
    /** A token's name may change, and its subject does not. */
    public boolean isSameAs(Actor other) {
        return via.equals(other.via) && (subject == null ? name.equals(other.name) : subject.equals(other.subject));
    }
}
