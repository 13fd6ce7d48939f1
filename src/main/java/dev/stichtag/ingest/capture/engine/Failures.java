package dev.stichtag.ingest.capture.engine;

import java.net.SocketException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Says why Debezium has stopped, in words that hold no row's values. */
final class Failures {
    /** Connections, rights, names and the server's state. */
    private static final String HARMLESS_STATES = "(08|0A|25|28|3D|40|42|53|55|57|58|HY).*";
    /** Debezium's own messages about its position, its settings and a table's shape. */
    private static final Pattern HARMLESS_MESSAGE = Pattern.compile(
            "(?is)(The connector is trying|Connector configuration|Creation of replication slot|Publication|The db history|Could not find first log"
                    + "|Encountered change event for table|Data row is smaller|Failed to properly convert data value for '[^']*'|Unable to obtain"
                    + "|The MySQL server|User does not have|Access denied|A slave with|A replica with|Cannot replicate).{0,400}");

    private Failures() {}

    static String describe(Throwable failure) {
        Set<String> parts = new LinkedHashSet<>();
        Throwable last = failure;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            last = cause;
            String message =
                    String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
            Matcher harmless = HARMLESS_MESSAGE.matcher(message);
            if (cause instanceof SocketException
                    || cause instanceof UnknownHostException
                    || (cause instanceof SQLException sql
                            && String.valueOf(sql.getSQLState()).matches(HARMLESS_STATES))) {
                parts.add(message);
            } else if (harmless.lookingAt()) {
                parts.add(message.startsWith("Failed to properly") ? harmless.group(1) : harmless.group());
            }
        }
        StackTraceElement[] trace = last.getStackTrace();
        return parts.isEmpty()
                ? last.getClass().getName() + (trace.length == 0 ? "" : " at " + trace[0])
                : String.join(": ", parts);
    }
}
