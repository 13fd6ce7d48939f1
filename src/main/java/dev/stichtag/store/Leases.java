package dev.stichtag.store;

import dev.stichtag.value.Micros;
import java.time.Duration;
import java.util.UUID;

/** Picks one pod for scheduled work. A lease only spares the others the effort: the work is safe if two do it. */
public final class Leases {
    private static final Duration TERM = Duration.ofSeconds(5);

    private final StoreWriter store;
    private final UUID holder = UUID.randomUUID();

    public Leases(StoreWriter store) {
        this.store = store;
    }

    /** Takes or renews the lease, unless another pod holds it. */
    public boolean hold(String name) {
        return !store.write("""
                INSERT INTO lease AS l VALUES ($1, $2, micros(clock_timestamp()) + $3)
                ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, until_us = excluded.until_us
                WHERE l.holder = excluded.holder OR l.until_us < excluded.until_us - $3
                RETURNING name""", name, holder, Micros.of(TERM)).isEmpty();
    }

    /** Whether a lease of the same kind is held under another name. */
    public boolean isHeldOtherwise(String kind, String name) {
        return store.row(
                        "SELECT EXISTS (SELECT FROM lease WHERE starts_with(name, $1) AND name <> $2 AND until_us > micros(clock_timestamp()))",
                        kind,
                        name)
                .getBoolean(0);
    }
}
