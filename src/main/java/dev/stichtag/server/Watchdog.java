package dev.stichtag.server;

import dev.stichtag.value.UserError;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Notices a pipeline that is wedged: its oldest work does not finish, and no outage explains that. It counts its own
 * looks rather than the clock's time, so a process that was frozen as a whole starts afresh.
 */
final class Watchdog {
    static final Duration PAUSE = Duration.ofSeconds(1);

    private static final int DEFAULT_SECONDS = 300;

    private final int patienceLooks;
    private final Supplier<@Nullable Long> oldestWork;
    private final BooleanSupplier outage;
    private @Nullable Long seen;
    private int looks;
    private volatile boolean wedged;

    /** @param oldestWork tells one unfinished piece of work from the next; null if there is none */
    Watchdog(int patienceLooks, Supplier<@Nullable Long> oldestWork, BooleanSupplier outage) {
        this.patienceLooks = patienceLooks;
        this.oldestWork = oldestWork;
        this.outage = outage;
    }

    /** @param setting the value of {@code STICHTAG_WEDGED_SECONDS} */
    static int patience(@Nullable String setting) {
        if (setting == null || setting.isBlank()) {
            return DEFAULT_SECONDS;
        }
        if (!setting.strip().matches("0*[1-9]\\d{0,5}")) {
            throw UserError.invalidSetting(
                    "STICHTAG_WEDGED_SECONDS as a whole number from 1 to 999999",
                    UserError.quote(setting),
                    "Correct it, or leave it out for " + DEFAULT_SECONDS + " seconds.");
        }
        return Integer.parseInt(setting.strip());
    }

    /** For one thread, after each {@link #PAUSE}. */
    void look() {
        Long oldest = oldestWork.get();
        looks = oldest != null && oldest.equals(seen) && !outage.getAsBoolean() ? looks + 1 : 0;
        seen = oldest;
        if (looks == patienceLooks) {
            Logger.getLogger(Watchdog.class)
                    .errorf(
                            "Consumption has made no progress for %d seconds, though the store answers. Liveness fails, so that this pod is restarted. Nothing is lost.",
                            patienceLooks);
        }
        wedged = looks >= patienceLooks;
    }

    boolean isWedged() {
        return wedged;
    }
}
