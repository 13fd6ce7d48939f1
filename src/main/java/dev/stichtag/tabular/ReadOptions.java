package dev.stichtag.tabular;

import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * What a user says about a file's times when the file does not.
 *
 * @param zone the zone of times that name none
 * @param dateOrder how to read a date such as 03/04/2026
 */
public record ReadOptions(@Nullable ZoneId zone, @Nullable DateOrder dateOrder) {
    /** Day first or month first. */
    public enum DateOrder {
        DMY,
        MDY
    }
}
