package dev.stichtag.project;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.project.yaml.Durations;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.Micros;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * For how long the store keeps what it has of one table.
 *
 * @param age of versions that have ended; null for ever
 * @param by the column by which whole rows age, if they do
 * @param receipts null for as long as the versions
 */
public record Retention(
        Durations.@Nullable Length age, @Nullable Column by, Durations.@Nullable Length receipts) {
    static final String KEY = "retain";

    /** No zone is further behind UTC, so a value without one is never dropped early. */
    private static final ZoneOffset LATEST_ZONE = ZoneOffset.ofHours(-12);

    /** By table name. A table that keeps all for ever is left out. */
    static Map<String, Retention> read(Yaml settings, Catalog catalog, Map<String, TableOptions> options) {
        Yaml ofReceipts = settings.get("receipts").allowOnly(KEY);
        ofReceipts.requireValues(List.of(KEY));
        Durations.Length receipts = length(ofReceipts.get(KEY));
        Map<String, Retention> declared = TableSetting.readAll(
                settings.get("tables"), KEY, catalog, options, setting -> read(setting, catalog, receipts));
        if (receipts != null) {
            catalog.tables().keySet().forEach(name -> declared.putIfAbsent(name, new Retention(null, null, receipts)));
        }
        return declared;
    }

    private static @Nullable Retention read(
            TableSetting setting, Catalog catalog, Durations.@Nullable Length receipts) {
        Yaml node = setting.node();
        Yaml ageNode = node.isMapping() ? node.allowOnly("age", "by").get("age") : node;
        Durations.Length age = ageNode.required("400d") == null ? null : length(ageNode);
        Column by = node.isMapping() && node.get("by").isPresent() ? setting.timeColumn(node.get("by")) : null;
        if (age == null) {
            return null;
        }
        new RetentionCheck(node, setting.table(), roughly(age), by)
                .check(catalog.views().values());
        return new Retention(age, by, receipts);
    }

    private static Durations.@Nullable Length length(Yaml node) {
        Durations.Length length = Durations.length(node);
        if (length != null && roughly(length).compareTo(Duration.ofSeconds(1)) < 0) {
            node.reject("That would keep nothing", "Give a length such as 400d, or remove '" + KEY + "' to keep all.");
            return null;
        }
        return length;
    }

    public static Duration roughly(Durations.Length length) {
        return Duration.ofDays(length.months() * 365L / 12).plus(length.fixed());
    }

    public static long before(Instant now, Durations.Length length) {
        return Micros.of(now.atOffset(ZoneOffset.UTC)
                .minusMonths(length.months())
                .minus(length.fixed())
                .toInstant());
    }

    /** Whether a row's time in a column is surely before an instant. A row without one never is. */
    public static boolean isBefore(Contract contract, RowImage row, String column, long micros) {
        Column by = contract.column(column);
        String value = by == null ? null : row.value(contract.indexOf(by.name()));
        Long own = by == null || value == null ? null : KnownSince.micros(by.type(), value, LATEST_ZONE);
        return own != null && own < micros;
    }
}
