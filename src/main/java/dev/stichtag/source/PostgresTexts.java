package dev.stichtag.source;

import dev.stichtag.change.Json;
import dev.stichtag.change.WireSettings;
import dev.stichtag.source.TableShape.Field;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Respells PostgreSQL's output where Debezium's record of the same value would read differently. */
final class PostgresTexts {
    private static final Pattern INTERVAL = Pattern.compile(
            "P(?:(-?\\d+)Y)?(?:(-?\\d+)M)?(?:(-?\\d+)D)?(?:T(?:(-?\\d+)H)?(?:(-?\\d+)M)?(?:(-?[\\d.]+)S)?)?");

    /** Debezium's month is a twelfth of 365.25 days. */
    private static final long SECONDS_PER_MONTH = 2_629_800;

    private PostgresTexts() {}

    static ColumnText of(Field field, String column, WireSettings wire) {
        boolean array = field.type().endsWith("[]");
        String word = field.typeWord();
        String value = switch (word) {
            case "money" -> column + (array ? "::numeric[]" : "::numeric");
            case "hstore" -> array ? column : "to_json(" + column + ")";
            default -> column;
        };
        // Unlike a cast to text, concat keeps the padding of char(n) and adds no mask to an inet.
        String sql = "CASE WHEN num_nulls(" + column + ") = 0 THEN concat(" + value + ") END";
        UnaryOperator<String> item = array && word.equals("hstore") ? text -> text : respelling(field, wire);
        return new ColumnText(sql, array ? text -> Json.write(new PostgresArray(text, item).read()) : item::apply);
    }

    private static UnaryOperator<String> respelling(Field field, WireSettings wire) {
        return switch (field.typeWord()) {
            case "boolean" -> text -> Boolean.toString(text.equals("t"));
            case "bytea" ->
                text -> Base64.getEncoder().encodeToString(HexFormat.of().parseHex(text, 2, text.length()));
            case "numeric" ->
                field.type().contains("(")
                                || wire.get(WireSettings.DECIMAL_MODE, "").equalsIgnoreCase("string")
                        ? text -> text
                        : text -> text.indexOf('.') < 0
                                ? text
                                : new BigDecimal(text).stripTrailingZeros().toPlainString();
            // Debezium sends a string of varying length as a number.
            case "bit" ->
                field.type().contains("varying") ? text -> new BigInteger("0" + text, 2).toString(2) : text -> text;
            case "interval" ->
                text -> interval(text, wire.get("interval.handling.mode", "").equalsIgnoreCase("string"));
            case "hstore" -> text -> Json.write(Json.parse(text));
            case "point" -> Geometries::postgresPoint;
            case "geometry", "geography" -> Geometries::postgis;
            default -> text -> text;
        };
    }

    private static String interval(String iso, boolean inParts) {
        Matcher parts = INTERVAL.matcher(iso);
        if (!parts.matches()) {
            return iso;
        }
        long[] whole = IntStream.rangeClosed(1, 5)
                .mapToLong(group -> parts.group(group) == null ? 0 : Long.parseLong(parts.group(group)))
                .toArray();
        BigDecimal seconds = new BigDecimal(Objects.requireNonNullElse(parts.group(6), "0"));
        if (inParts) {
            return "P" + whole[0] + "Y" + whole[1] + "M" + whole[2] + "DT" + whole[3] + "H" + whole[4] + "M"
                    + seconds.toPlainString() + "S";
        }
        return Duration.ofSeconds((whole[0] * 12 + whole[1]) * SECONDS_PER_MONTH)
                .plusDays(whole[2])
                .plusHours(whole[3])
                .plusMinutes(whole[4])
                .plusNanos(seconds.movePointRight(9).longValueExact())
                .toString();
    }
}
