package dev.stichtag.server.api;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.training.LabelSource;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the parameters by which a training set takes its labels from the ledger. */
final class LabelParameters {
    private static final int MOST_MONTHS = 1200;
    private static final Pattern MONTHS =
            Pattern.compile("(\\d{4})-(0?[1-9]|1[0-2])(?:\\.\\.(\\d{4})-(0?[1-9]|1[0-2]))?");

    private LabelParameters() {}

    /** Null if the labels are a file. */
    static @Nullable LabelSource source(QueryParameters parameters) {
        String table = parameters.text("labels_from");
        boolean allEntities = parameters.flag("all_entities");
        List<Long> instants = Stream.concat(
                        parameters.list("at").stream().map(text -> ReadTime.instant("at", text)), monthEnds(parameters))
                .distinct()
                .toList();
        if (allEntities) {
            refuse(parameters, "all_entities", "Leave it out.", "labels_from", "time", "sample", "seed", "keep");
            if (instants.isEmpty()) {
                throw UserError.invalidParameter(
                        "the instants at which all entities are read", "none", "Give --at or --month-ends.");
            }
        } else if (table == null) {
            refuse(
                    parameters,
                    "a file of labels",
                    "That chooses labels from a table's rows. Name it with labels_from.",
                    "where",
                    "at",
                    "month_ends",
                    "sample",
                    "seed",
                    "keep");
            return null;
        }
        return new LabelSource(
                table,
                parameters.text("where"),
                instants,
                LabelSource.Sample.parse(
                        parameters.text("sample"), parameters.number("seed", 0, 0, Integer.MAX_VALUE, "Correct it.")),
                parameters.list("keep"));
    }

    private static void refuse(QueryParameters parameters, String chosen, String next, String... others) {
        for (String name : others) {
            if (!parameters.list(name).isEmpty()) {
                throw UserError.invalidParameter("no " + name + " beside " + chosen, "one", next);
            }
        }
    }

    /** The last microsecond of each month, on the calendar of {@code zone}. */
    private static Stream<Long> monthEnds(QueryParameters parameters) {
        String text = parameters.text("month_ends");
        if (text == null) {
            return Stream.empty();
        }
        Matcher range = MONTHS.matcher(text.strip());
        if (range.matches()) {
            YearMonth first = month(range, 1);
            long count = 1 + (range.group(3) == null ? 0 : first.until(month(range, 3), ChronoUnit.MONTHS));
            ZoneId zone = requireNonNullElse(Upload.readOptions(parameters).zone(), ZoneOffset.UTC);
            if (count >= 1 && count <= MOST_MONTHS) {
                return LongStream.rangeClosed(1, count)
                        .mapToObj(i -> Micros.of(first.plusMonths(i)
                                        .atDay(1)
                                        .atStartOfDay(zone)
                                        .toInstant())
                                - 1);
            }
        }
        throw UserError.invalidParameter(
                "month_ends as up to 1,200 months, from the first to the last",
                UserError.quote(text),
                "Write it like 2026-01..2026-06.");
    }

    private static YearMonth month(Matcher range, int group) {
        return YearMonth.of(Integer.parseInt(range.group(group)), Integer.parseInt(range.group(group + 1)));
    }
}
