package dev.stichtag.ingest.capture;

import dev.stichtag.project.CaptureSettings;
import dev.stichtag.project.Source;
import dev.stichtag.source.database.TableShape;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Tls;
import dev.stichtag.value.Dialect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** All settings of one run of our own connector. */
final class ConnectorSetup {
    private static final Map<String, String> DEFAULTS = Map.of(
            "heartbeat.interval.ms", "1000",
            "poll.interval.ms", "20",
            "max.queue.size.in.bytes", Integer.toString(32 << 20),
            "record.processing.threads", "1",
            // Debezium would send a null in the value's place.
            "event.converting.failure.handling.mode", "fail",
            // Each start is ours, so that the log is checked before it.
            "errors.max.retries", "0",
            "extended.headers.enabled", "false");

    private ConnectorSetup() {}

    /** @param snapshotOnly whether it reads these tables and no log */
    static Map<String, String> of(Source source, DatabaseUrl url, List<TableShape> tables, boolean snapshotOnly) {
        Map<String, String> settings = new HashMap<>(DEFAULTS);
        settings.putAll(Map.of(
                "name", source.name(),
                "topic.prefix", source.topicPrefix(),
                "database.hostname", url.host(),
                "database.port", Integer.toString(url.port()),
                "database.user", url.user(),
                "database.password", url.password(),
                "table.include.list",
                        CaptureSettings.includeList(
                                tables.stream().map(TableShape::physicalName).toList()),
                "snapshot.mode", snapshotOnly ? "initial_only" : "initial"));
        settings.putAll(source.wire().dialect() == Dialect.POSTGRES ? postgres(source, url) : mysql(source, url));
        settings.putAll(source.wire().all());
        return settings;
    }

    private static Map<String, String> postgres(Source source, DatabaseUrl url) {
        Tls tls = Tls.of(url);
        Map<String, String> settings = new HashMap<>(Map.of(
                "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
                "database.dbname", url.database(),
                "database.sslmode", tls.mode().value,
                "slot.name", CaptureSettings.slot(source.wire()),
                "slot.max.retries", "0",
                "publication.name", CaptureSettings.publication(source.wire()),
                "publication.autocreate.mode", "disabled",
                "lsn.flush.mode", "connector",
                // A commit that changes no table. It moves the watermark, and lets the slot pass other databases' WAL.
                "heartbeat.action.query", "SELECT pg_logical_emit_message(true, 'stichtag', '')"));
        if (tls.rootCertificate() != null) {
            settings.put("database.sslrootcert", tls.rootCertificate());
        } else if (tls.usesJavaAuthorities()) {
            settings.put("database.sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
        }
        return settings;
    }

    private static Map<String, String> mysql(Source source, DatabaseUrl url) {
        return Map.of(
                "connector.class", "io.debezium.connector.mysql.MySqlConnector",
                "database.server.id",
                        Integer.toString(60_000 + Math.floorMod(source.name().hashCode(), 50_000)),
                "database.ssl.mode",
                        switch (Tls.of(url).mode()) {
                            case DISABLE -> "disabled";
                            case ALLOW, PREFER -> "preferred";
                            case REQUIRE -> "required";
                            case VERIFY_CA -> "verify_ca";
                            case VERIFY_FULL -> "verify_identity";
                        },
                "include.schema.changes", "false",
                // The server's heartbeat tells where a quiet log ends. Reconnecting is ours.
                "connect.keep.alive", "false",
                "connect.keep.alive.interval.ms", "1000");
    }
}
