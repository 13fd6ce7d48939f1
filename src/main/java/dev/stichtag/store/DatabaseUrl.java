package dev.stichtag.store;

import dev.stichtag.value.Dialect;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An address of the form {@code postgresql://user:password@host:port/database?sslmode=require}. The store's may list several servers. */
public record DatabaseUrl(
        List<Server> servers, String database, String user, String password, Map<String, String> options) {
    private static final Pattern SERVER = Pattern.compile("(\\[[^]]+]|[^:/?@,]+)(?::(\\d{1,5}))?");
    private static final Pattern FORM =
            Pattern.compile("(?i)[a-z]+://(?:([^:/]*?)(?::(.*))?@)?([^/?@]+)(?:/([^?@]*))?(?:\\?([^@]*))?");
    private static final int MOST_SERVERS = 16;
    private static final List<String> OPTIONS = List.of("sslmode", "sslrootcert");
    private static final List<String> SSL_MODES =
            List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");

    public record Server(String host, int port) {
        @Override
        public String toString() {
            return host + ":" + port;
        }
    }

    /** @param user and {@code port}: what an address that leaves them out means */
    private record Kind(List<String> schemes, String user, int port) {
        static Kind of(Dialect dialect) {
            return switch (dialect) {
                case POSTGRES -> new Kind(List.of("postgresql", "postgres"), "postgres", 5432);
                case MYSQL -> new Kind(List.of("mysql", "mariadb"), "root", 3306);
                case SQLSERVER -> new Kind(List.of("sqlserver"), "sa", 1433);
            };
        }
    }

    /** The store's. The setting is where the address came from, for the error. */
    public static DatabaseUrl parse(String url, String setting) {
        // libpq's way to ask for what we do anyway.
        return parse(
                url.strip().replaceFirst("(?<=[?&])target_session_attrs=(read-write|primary)(?=&|$)", ""),
                setting,
                Dialect.POSTGRES,
                MOST_SERVERS);
    }

    /** A source's. Every dialect takes PostgreSQL's options. Without a database, only PostgreSQL has one: the user's. */
    public static DatabaseUrl parse(String url, String setting, Dialect dialect) {
        return parse(url, setting, dialect, 1);
    }

    private static DatabaseUrl parse(String url, String setting, Dialect dialect, int mostServers) {
        Kind kind = Kind.of(dialect);
        String expected = setting + " as " + kind.schemes.get(0) + "://user:password@host:port/database";
        Matcher parts = FORM.matcher(url.strip());
        String scheme = Words.lower(url.strip()).replaceFirst("(?s):.*", "");
        if (!parts.matches() || !kind.schemes.contains(scheme)) {
            throw invalid(expected, "something else");
        }
        Map<String, String> options = new TreeMap<>();
        for (String option : Objects.requireNonNullElse(parts.group(5), "").split("&", -1)) {
            String[] pair = option.split("=", 2);
            if (pair.length == 2
                    && OPTIONS.contains(pair[0])
                    && (!pair[0].equals("sslmode") || SSL_MODES.contains(pair[1]))) {
                options.put(pair[0], decode(pair[1], expected));
            } else if (!option.isEmpty()) {
                throw invalid(
                        expected,
                        "an option other than sslmode (" + String.join(", ", SSL_MODES) + ") and sslrootcert");
            }
        }
        String user = decode(Objects.requireNonNullElse(parts.group(1), kind.user), expected);
        String database = parts.group(4) == null || parts.group(4).isEmpty()
                ? (dialect == Dialect.POSTGRES ? user : "")
                : decode(parts.group(4), expected);
        List<Server> servers = Stream.of(parts.group(3).split(",", -1))
                .map(server -> server(server, kind, expected))
                .toList();
        if (servers.size() > mostServers) {
            throw invalid(expected, "more than " + mostServers + " host(s)");
        }
        return new DatabaseUrl(
                servers, database, user, decode(Objects.requireNonNullElse(parts.group(2), ""), expected), options);
    }

    private static Server server(String text, Kind kind, String expected) {
        Matcher parts = SERVER.matcher(text);
        if (!parts.matches()) {
            throw invalid(expected, "something else");
        }
        int port = parts.group(2) == null ? kind.port : Integer.parseInt(parts.group(2));
        if (port < 1 || port > 65_535) {
            throw invalid(expected, "a port outside 1 to 65535");
        }
        return new Server(parts.group(1), port);
    }

    /** That of its first server. */
    public String host() {
        return servers.get(0).host;
    }

    public int port() {
        return servers.get(0).port;
    }

    DatabaseUrl at(Server server) {
        return new DatabaseUrl(List.of(server), database, user, password, options);
    }

    private static String decode(String part, String expected) {
        try {
            return URLDecoder.decode(part.replace("+", "%2B"), StandardCharsets.UTF_8);
        } catch (IllegalArgumentException e) {
            throw invalid(expected, "a % that starts no escape");
        }
    }

    private static UserError invalid(String expected, String found) {
        return UserError.invalid("invalid_url", expected, found, "Correct it, and percent-encode special characters.");
    }

    /** Leaves out the password. */
    @Override
    public String toString() {
        return user + "@" + servers.stream().map(Server::toString).collect(Collectors.joining(",")) + "/" + database;
    }

    public DatabaseUrl withDatabase(String other) {
        return new DatabaseUrl(servers, other, user, password, options);
    }
}
