package dev.stichtag.project.expression;

import dev.stichtag.project.contract.TextComparison;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Folding;
import dev.stichtag.value.Json;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Words;
import java.util.stream.Collectors;

/** Comparison keys in SQL. */
public final class ComparisonSql {
    private static final String SIGNATURE = "(text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE";

    private ComparisonSql() {}

    /** The twin of {@link ComparisonKey#of(String)}. */
    public static String key(String text, ComparisonKey key) {
        String folded = key.folding() == Folding.NONE ? text : function(key.folding()) + "(" + text + ")";
        return key.trimmed() ? "rtrim(" + folded + ")" : folded;
    }

    public static String keys(String array, ComparisonKey key) {
        return key.isExact()
                ? array
                : "CASE WHEN (%1$s)::text[] IS NOT NULL THEN ARRAY(SELECT %2$s FROM unnest((%1$s)::text[]) \"$item\") END"
                        .formatted(array, key("\"$item\"", key));
    }

    /** @throws BadExpression if the store cannot order it as its source does */
    public static String order(String text, TextComparison comparison) {
        String key = key(text, comparison.key());
        return switch (comparison.order()) {
            case STORE, UNKNOWN -> key;
            case CODE_POINTS -> "((" + key + ") COLLATE \"C\")";
            case LABELS ->
                comparison.labels().stream()
                        .map(label -> SqlQuoting.literal(comparison.key().of(label)))
                        .collect(Collectors.joining(", ", "label_rank(" + key + ", ARRAY[", "])"));
            case NOT_REPRODUCED ->
                throw new BadExpression(
                        comparison.collation().isEmpty()
                                ? "These texts have no common order"
                                : "The order of the collation " + Words.printable(comparison.collation())
                                        + " cannot be reproduced",
                        "For the store's order of text, cast each side, as in max(name::text). For an enum, list its labels in the contract.");
        };
    }

    /** A {@code char(n)} loses its padding when it becomes text. */
    public static String text(String value, TextComparison comparison) {
        return comparison.isFixedWidth() ? "rtrim(" + value + ")" : value;
    }

    /** The store's function for a folding. That of text is made from the table that Java uses, so that the two cannot differ. */
    public static SqlFunction definition(Folding folding) {
        if (!folding.isOfText()) {
            return new SqlFunction(
                    function(folding),
                    SIGNATURE,
                    folding == Folding.FLOAT ? "BEGIN RETURN CASE $1 WHEN '-0.0' THEN '0.0' ELSE $1 END; END" : """
                    BEGIN
                        IF $1 NOT LIKE 'P%' THEN
                            RETURN $1;
                        END IF;
                        -- The epoch of an interval has 365.25 days to a year, and its comparison 360.
                        RETURN 'PT' || trim_scale(extract(epoch FROM $1::interval) - extract(year FROM $1::interval) * 5.25 * 86400) || 'S';
                    END""");
        }
        return new SqlFunction(
                function(folding), SIGNATURE, """
                BEGIN
                    IF $1 COLLATE "C" ~ '^[ -~]*$' THEN
                        RETURN lower($1 COLLATE "C");
                    END IF;
                    RETURN (SELECT string_agg(coalesce(%s::jsonb ->> letter, letter), '' ORDER BY n)
                            FROM string_to_table($1, NULL) WITH ORDINALITY letters (letter, n));
                END""".formatted(SqlQuoting.literal(Json.write(folding.spellings()))));
    }

    public static String function(Folding folding) {
        return "fold_" + Words.of(folding);
    }
}
