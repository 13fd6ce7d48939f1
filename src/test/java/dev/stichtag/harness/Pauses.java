package dev.stichtag.harness;

import java.time.Duration;
import org.awaitility.pollinterval.PollInterval;

/** The pauses between the looks of a test that waits. */
public final class Pauses {
    /** Each look takes the processor from what is awaited, so the longer that takes, the rarer they get. */
    public static final PollInterval GROWING = (look, previous) -> Duration.ofMillis(Math.min(30L * look, 500));

    private Pauses() {}
}
