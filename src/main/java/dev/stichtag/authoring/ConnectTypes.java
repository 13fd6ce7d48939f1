package dev.stichtag.authoring;

import dev.stichtag.change.Dialect;
import dev.stichtag.change.Words;
import dev.stichtag.client.Answer;

/** Finds an SQL type that holds every value of a field of a Kafka Connect schema, in the unit in which it arrives. */
final class ConnectTypes {
    /** The digits that are assumed where a schema gives a scale alone, as for PostgreSQL's money. */
    private static final String DIGITS = "38";

    private ConnectTypes() {}

    static String sqlType(Answer field, Dialect dialect) {
        Answer parameters = field.get("parameters");
        // The connector's column.propagate.source.type tells what the wire's type hides.
        String declared =
                Words.lower(parameters.get("__debezium.source.column.type").text());
        if (declared.startsWith("bigint unsigned")) {
            return "bigint unsigned";
        }
        if (declared.matches("numeric|decimal.*") && field.get("name").isNull()) {
            String digits = text(parameters.get("__debezium.source.column.length"), "0");
            return digits.matches("[1-9]\\d{0,2}")
                    ? "numeric(" + digits + "," + text(parameters.get("__debezium.source.column.scale"), "0") + ")"
                    : "numeric";
        }
        String name = field.get("name").text();
        String timestamp = pick(dialect, "timestamp", "datetime", "datetime2");
        return switch (name.substring(name.lastIndexOf('.') + 1)) {
            case "Decimal" ->
                "numeric(" + text(parameters.get("connect.decimal.precision"), DIGITS) + ","
                        + text(parameters.get("scale"), "0") + ")";
            case "VariableScaleDecimal" -> "numeric";
            case "Date", "IsoDate" -> "date";
            case "Time" -> "time(3)";
            case "MicroTime" -> "time(6)";
            case "NanoTime", "IsoTime" -> pick(dialect, "time(6)", "time(6)", "time(7)");
            case "Timestamp" -> timestamp + "(3)";
            case "MicroTimestamp" -> timestamp + "(6)";
            case "NanoTimestamp", "IsoTimestamp" -> timestamp + pick(dialect, "(6)", "(6)", "(7)");
            case "ZonedTimestamp" -> pick(dialect, "timestamptz", "timestamp(6)", "datetimeoffset");
            case "ZonedTime" -> "timetz";
            case "MicroDuration", "Interval" -> "interval";
            case "Uuid" -> "uuid";
            case "Json" -> "json";
            case "Bits" ->
                text(parameters.get("length"), "").matches("\\d{1,4}")
                        ? "bit(" + parameters.get("length").text() + ")"
                        : "varbit";
            default -> primitive(field, dialect);
        };
    }

    private static String primitive(Answer field, Dialect dialect) {
        return switch (field.get("type").text()) {
            case "boolean" -> "boolean";
            case "int8", "int16" -> "smallint";
            case "int32" -> "integer";
            case "int64" -> "bigint";
            case "float", "float32" -> pick(dialect, "real", "float", "real");
            case "double", "float64" -> "double precision";
            case "string" -> "text";
            case "bytes" -> pick(dialect, "bytea", "blob", "varbinary");
            case "array" -> sqlType(field.get("items"), dialect) + "[]";
            default -> "json";
        };
    }

    private static String pick(Dialect dialect, String postgres, String mysql, String sqlServer) {
        return switch (dialect) {
            case POSTGRES -> postgres;
            case MYSQL -> mysql;
            case SQLSERVER -> sqlServer;
        };
    }

    private static String text(Answer value, String otherwise) {
        return value.isNull() ? otherwise : value.text();
    }
}
