package dev.stichtag.store;

import dev.stichtag.change.Refusal;
import dev.stichtag.change.Words;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An address of the form {@code postgresql://user:password@host:port/database?sslmode=require}. */
public record DatabaseUrl(
        String host, int port, String database, String user, String password, Map<String, String> options) {
    private static final Pattern FORM = Pattern.compile(
            "(?i)[a-z]+://(?:([^:/]*?)(?::(.*))?@)?(\\[[^]]+]|[^:/?@]+)(?::(\\d{1,5}))?(?:/([^?@]*))?(?:\\?([^@]*))?");
    private static final List<String> OPTIONS = List.of("sslmode", "sslrootcert");
    private static final List<String> SSL_MODES =
            List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");

    /** @param setting where the address came from, for the error */
    public static DatabaseUrl parse(String url, String setting) {
        Matcher parts = FORM.matcher(url.strip());
        String scheme = Words.lower(url.strip()).replaceFirst("(?s):.*", "");
        if (!parts.matches() || !(scheme.equals("postgresql") || scheme.equals("postgres"))) {
            throw invalid(setting, "something else");
        }
        Map<String, String> options = new TreeMap<>();
        for (String option : Objects.requireNonNullElse(parts.group(6), "").split("&", -1)) {
            String[] pair = option.split("=", 2);
            if (pair.length == 2
                    && OPTIONS.contains(pair[0])
                    && (!pair[0].equals("sslmode") || SSL_MODES.contains(pair[1]))) {
                options.put(pair[0], decode(pair[1], setting));
            } else if (!option.isEmpty()) {
                throw invalid(
                        setting, "an option other than sslmode (" + String.join(", ", SSL_MODES) + ") and sslrootcert");
            }
        }
        String user = decode(Objects.requireNonNullElse(parts.group(1), "postgres"), setting);
        String database = parts.group(5) == null || parts.group(5).isEmpty() ? user : decode(parts.group(5), setting);
        return new DatabaseUrl(
                parts.group(3),
                parts.group(4) == null ? 5432 : Integer.parseInt(parts.group(4)),
                database,
                user,
                decode(Objects.requireNonNullElse(parts.group(2), ""), setting),
                options);
    }

    private static String decode(String part, String setting) {
        try {
            return URLDecoder.decode(part.replace("+", "%2B"), StandardCharsets.UTF_8);
        } catch (IllegalArgumentException e) {
            throw invalid(setting, "a % that starts no escape");
        }
    }

    private static Refusal invalid(String setting, String found) {
        return Refusal.invalid(
                "invalid_url",
                setting + " as postgresql://user:password@host:port/database",
                found,
                "Correct it, and percent-encode special characters.");
    }

    /** Leaves out the password. */
    @Override
    public String toString() {
        return user + "@" + host + ":" + port + "/" + database;
    }
}
