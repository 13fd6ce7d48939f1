package dev.stichtag.store;

import dev.stichtag.value.SqlQuoting;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.ds.PGSimpleDataSource;

/** Finds the server of a store that takes writes. Not for the event loop. */
public final class Primary {
    private static final int PATIENCE_SECONDS = 5;

    private Primary() {}

    /**
     * The address with that server alone. A former primary that has come back is on an older timeline than the one promoted
     * in its place.
     *
     * @throws StoreFailures.Outage if there is none
     */
    public static DatabaseUrl of(DatabaseUrl url) {
        if (url.servers().size() == 1) {
            return url;
        }
        DatabaseUrl found = null;
        String newest = "";
        SQLException failure = new SQLException("all are standbys");
        for (DatabaseUrl.Server server : url.servers()) {
            PGSimpleDataSource source = jdbc(url.at(server));
            source.setLoginTimeout(PATIENCE_SECONDS);
            source.setSocketTimeout(PATIENCE_SECONDS);
            try (Connection connection = source.getConnection();
                    Statement statement = connection.createStatement();
                    ResultSet timeline = statement.executeQuery(
                            "SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8) WHERE NOT pg_is_in_recovery()")) {
                if (timeline.next() && timeline.getString(1).compareTo(newest) > 0) {
                    newest = timeline.getString(1);
                    found = url.at(server);
                }
            } catch (SQLException e) {
                failure = e;
            }
        }
        if (found == null) {
            throw new StoreFailures.Outage(url + " has no primary: " + failure.getMessage(), failure);
        }
        return found;
    }

    /** Returns its address. */
    public static DatabaseUrl createDatabase(DatabaseUrl server, String name) {
        try (Connection connection = jdbc(server).getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE DATABASE " + SqlQuoting.identifier(name));
            return server.withDatabase(name);
        } catch (SQLException e) {
            throw new StoreFailures.Outage("A database cannot be created: " + e.getMessage(), e);
        }
    }

    static PGSimpleDataSource jdbc(DatabaseUrl url) {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setServerNames(new String[] {url.host()});
        source.setPortNumbers(new int[] {url.port()});
        source.setDatabaseName(url.database());
        source.setUser(url.user());
        source.setPassword(url.password());
        Tls.of(url).applyTo(source);
        source.setConnectTimeout(10);
        return source;
    }
}
