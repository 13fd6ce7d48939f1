package dev.stichtag.store;

import static java.util.Objects.requireNonNull;

import dev.stichtag.value.UserError;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.List;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.ResourceProvider;
import org.flywaydb.core.api.resource.LoadableResource;
import org.flywaydb.core.internal.resource.StringResource;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.PGSimpleDataSource;

/** Brings a store's schema up to date, forward only. */
final class Migrations implements ResourceProvider {
    static final String SCHEMA = "stichtag";

    /** Listed, because a native image has no class path to search. */
    static final List<String> FILES = List.of(
            "V1__store.sql",
            "V2__protection.sql",
            "V3__polling.sql",
            "V4__reconciliation.sql",
            "V5__search.sql",
            "V6__outbox.sql",
            "V7__access.sql",
            "V8__lookups.sql",
            "V9__import.sql",
            "V10__offset_gaps.sql",
            "V11__comparison_keys.sql",
            "V12__evidence.sql",
            "V13__reconciliation_and_staleness.sql",
            "V14__engine.sql",
            "V15__packed_history.sql",
            "V16__erasure.sql",
            "V17__deciders.sql",
            "V18__log_capture.sql",
            "V19__roles.sql",
            "V20__decisions.sql");

    private static final int OLDEST_POSTGRES = 14;

    static void apply(DatabaseUrl url) {
        PGSimpleDataSource source = Primary.jdbc(url);
        checkServer(source, url);
        try {
            Flyway.configure()
                    .dataSource(source)
                    .schemas(SCHEMA)
                    .resourceProvider(new Migrations())
                    .javaMigrationClassProvider(List::of)
                    .placeholderReplacement(false)
                    .ignoreMigrationPatterns("*:future")
                    .load()
                    .migrate();
        } catch (FlywayException e) {
            throw UserError.unavailable(
                    "migration_failed",
                    "to set up the schema '" + SCHEMA + "' in " + url,
                    String.valueOf(e.getMessage()).strip(),
                    "The user needs the right to create a schema, or to own that one.");
        }
    }

    private static void checkServer(PGSimpleDataSource source, DatabaseUrl url) {
        try (Connection connection = source.getConnection();
                Statement statement = connection.createStatement();
                ResultSet encoding = statement.executeQuery("SHOW server_encoding")) {
            int version = connection.getMetaData().getDatabaseMajorVersion();
            if (!encoding.next() || !encoding.getString(1).equals("UTF8") || version < OLDEST_POSTGRES) {
                throw UserError.invalid(
                        "unsuitable_store",
                        "PostgreSQL " + OLDEST_POSTGRES + " or later, with the encoding UTF8",
                        "version " + version + " with " + encoding.getString(1),
                        "Use another database.");
            }
            requireStoppedPods(connection);
        } catch (SQLException e) {
            throw new StoreFailures.Outage(url + ": " + e.getMessage(), e);
        }
    }

    /** Pods that know the table {@code head} fail once it is gone, so a rolling update must not get that far. */
    private static void requireStoppedPods(Connection connection) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement("SELECT count(DISTINCT application_name) "
                + Sessions.OURS.replace("$1", "?") + " AND to_regclass('" + SCHEMA + ".head') IS NOT NULL")) {
            statement.setString(1, Sessions.PREFIX);
            try (ResultSet pods = statement.executeQuery()) {
                if (pods.next() && pods.getInt(1) > 0) {
                    throw UserError.conflict(
                            "pods_running",
                            "that all pods are stopped, since this release changes the form of the store's history",
                            pods.getInt(1) + " connected",
                            "Nothing was changed. Stop them, and start again. 'stichtag migrate --dry-run' says how much disk it needs.");
                }
            }
        }
    }

    @Override
    public @Nullable LoadableResource getResource(String name) {
        return FILES.contains(name) ? load(name) : null;
    }

    @Override
    public Collection<LoadableResource> getResources(String prefix, String[] suffixes) {
        return FILES.stream()
                .filter(name -> name.startsWith(prefix) && !prefix.isEmpty())
                .map(Migrations::load)
                .toList();
    }

    private static LoadableResource load(String name) {
        try (InputStream in = requireNonNull(Migrations.class.getResourceAsStream("/db/" + name), name)) {
            return new StringResource(new String(in.readAllBytes(), StandardCharsets.UTF_8)) {
                @Override
                public String getFilename() {
                    return name;
                }

                @Override
                public String getRelativePath() {
                    return name;
                }
            };
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
