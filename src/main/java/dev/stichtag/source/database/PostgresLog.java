package dev.stichtag.source.database;

import dev.stichtag.project.CaptureSettings;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.value.SqlQuoting;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Logical decoding, through one slot and one publication. */
final class PostgresLog implements SourceLog {
    private static final int OLDEST_VERSION = 13;

    private final SourceDatabase database;
    private final String slot;
    private final String publication;

    PostgresLog(SourceDatabase database, ConnectorSettings wire) {
        this.database = database;
        slot = CaptureSettings.slot(wire);
        publication = CaptureSettings.publication(wire);
    }

    private List<Row> rows(String statement, String... parameters) {
        return database.read(connection -> connection.rows(statement, List.of(parameters)));
    }

    @Override
    public List<Missing> missing(List<TableShape> tables) {
        Row server = rows("""
                SELECT current_setting('server_version_num')::int / 10000 AS version, current_setting('wal_level') AS wal_level, pg_is_in_recovery() AS standby,
                       quote_ident(rolname) AS role, rolsuper OR rolreplication OR EXISTS (
                           SELECT FROM pg_roles g WHERE g.rolname = 'rds_replication' AND pg_has_role(g.oid, 'member')) AS replicates,
                       (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> $1::text) < current_setting('max_replication_slots')::int AS has_room,
                       current_setting('max_replication_slots')::int + 4 AS more_slots
                FROM pg_roles WHERE rolname = current_user""", slot).get(0);
        if (server.getInteger("version") < OLDEST_VERSION || server.getBoolean("standby")) {
            return List.of(new Missing(
                    "Capture needs a primary of PostgreSQL " + OLDEST_VERSION + " or later",
                    "Use its address, or Kafka, or 'poll'."));
        }
        String role = server.getString("role");
        List<Missing> missing = new ArrayList<>();
        if (!server.getString("wal_level").equals("logical")) {
            missing.add(new Missing(
                    "wal_level is " + server.getString("wal_level"),
                    "Run this, and restart the server: ALTER SYSTEM SET wal_level = logical;"));
        }
        if (!server.getBoolean("has_room")) {
            missing.add(new Missing(
                    "No replication slot is free",
                    "Run this, and restart the server: ALTER SYSTEM SET max_replication_slots = "
                            + server.getInteger("more_slots") + ";"));
        }
        if (!server.getBoolean("replicates")) {
            missing.add(new Missing("The user may not read the log", "Run: ALTER ROLE " + role + " REPLICATION;"));
        }
        tables.forEach(table -> missing.addAll(rights(table, role)));
        missing.addAll(published(tables));
        return missing;
    }

    private List<Missing> rights(TableShape table, String role) {
        Row row = rows("""
                SELECT has_schema_privilege(n.oid, 'USAGE'), has_table_privilege(c.oid, 'SELECT'), row_security_active(c.oid), quote_ident(nspname)
                FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1::text AND relname = $2::text""", table.schema(), table.name()).get(0);
        String name = sqlName(table);
        List<Missing> missing = new ArrayList<>();
        if (!row.getBoolean(0) || !row.getBoolean(1)) {
            missing.add(new Missing(
                    "The user may not read " + name,
                    "Run: "
                            + (row.getBoolean(0)
                                    ? ""
                                    : "GRANT USAGE ON SCHEMA " + row.getString(3) + " TO " + role + "; ")
                            + "GRANT SELECT ON " + name + " TO " + role + ";"));
        }
        if (row.getBoolean(2)) {
            missing.add(new Missing(
                    "Row security would hide rows of " + name + " from the snapshot",
                    "Run: ALTER ROLE " + role + " BYPASSRLS;"));
        }
        return missing;
    }

    private List<Missing> published(List<TableShape> tables) {
        String name = quoted(publication);
        List<Row> found = rows(
                "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot FROM pg_publication WHERE pubname = $1::text",
                publication);
        if (found.isEmpty()) {
            return List.of(new Missing(
                    "There is no publication " + name,
                    "Run: CREATE PUBLICATION " + name + " FOR TABLE " + list(tables)
                            + " WITH (publish_via_partition_root = true);",
                    tables));
        }
        List<Missing> missing = new ArrayList<>();
        if (!found.get(0).getBoolean(0)) {
            missing.add(new Missing(
                    "The publication " + name + " leaves out a kind of change",
                    "Run: ALTER PUBLICATION " + name + " SET (publish = 'insert, update, delete, truncate');",
                    tables));
        }
        if (!found.get(0).getBoolean(1)
                && tables.stream().anyMatch(table -> database.replication(table).partitioned())) {
            missing.add(new Missing(
                    "The publication " + name + " names partitions in the place of their tables",
                    "Run: ALTER PUBLICATION " + name + " SET (publish_via_partition_root = true);"));
            return missing;
        }
        Map<List<String>, Boolean> whole = new HashMap<>();
        rows("""
                SELECT schemaname::text, tablename::text, to_jsonb(p) ->> 'rowfilter' IS NULL
                FROM pg_publication_tables p WHERE pubname = $1::text""", publication)
                .forEach(row -> whole.put(List.of(row.getString(0), row.getString(1)), row.getBoolean(2)));
        List<TableShape> absent = tables.stream()
                .filter(table -> !whole.containsKey(List.of(table.schema(), table.name())))
                .toList();
        List<TableShape> filtered = tables.stream()
                .filter(table -> !whole.getOrDefault(List.of(table.schema(), table.name()), true))
                .toList();
        if (!absent.isEmpty()) {
            missing.add(new Missing(
                    "The publication " + name + " lacks " + list(absent),
                    "Run: ALTER PUBLICATION " + name + " ADD TABLE " + list(absent) + ";",
                    absent));
        }
        if (!filtered.isEmpty()) {
            missing.add(new Missing(
                    "The publication " + name + " leaves out rows of " + list(filtered),
                    "Run: BEGIN; ALTER PUBLICATION %1$s DROP TABLE %2$s; ALTER PUBLICATION %1$s ADD TABLE %2$s; COMMIT;"
                            .formatted(name, list(filtered)),
                    filtered));
        }
        return missing;
    }

    private String list(List<TableShape> tables) {
        return tables.stream()
                .map(table -> (table.inherited() ? "ONLY " : "") + sqlName(table))
                .collect(Collectors.joining(", "));
    }

    private String sqlName(TableShape table) {
        return quoted(table.schema()) + "." + quoted(table.name());
    }

    private String quoted(String name) {
        return name.equals(CaptureSettings.DEFAULT_NAME)
                ? name
                : rows("SELECT quote_ident($1::text)", name).get(0).getString(0);
    }

    /** The slot is never confirmed beyond a stored position, so one that is has been read by someone else, or for a store that is gone. */
    @Override
    public @Nullable String loss(Map<String, @Nullable Object> position) {
        long stored = Stream.of("lsn", "lsn_proc", "lsn_commit")
                .map(position::get)
                .mapToLong(lsn -> lsn instanceof Long number ? number : 0)
                .max()
                .orElseThrow();
        List<Row> found = rows("""
                SELECT wal_status = 'lost', pg_wal_lsn_diff(confirmed_flush_lsn, '0/0')::bigint, pg_wal_lsn_diff(pg_current_wal_insert_lsn(), '0/0')::bigint
                FROM pg_replication_slots WHERE slot_name = $1::text AND database = current_database()""", slot);
        if (found.isEmpty()) {
            return "the replication slot " + slot + " is gone";
        }
        Row row = found.get(0);
        if (Boolean.TRUE.equals(row.getBoolean(0))) {
            return "the source has dropped WAL that the replication slot " + slot + " needs";
        }
        if (row.getLong(2) < stored) {
            return "the source's log ends before the stored position";
        }
        return row.getLong(1) != null && row.getLong(1) > stored
                ? "the replication slot " + slot + " has moved past what this store holds"
                : null;
    }

    @Override
    public @Nullable End end() {
        return null;
    }

    @Override
    public @Nullable Slot slot() {
        return rows(
                        "SELECT active, coalesce(pg_wal_lsn_diff(pg_current_wal_lsn(), restart_lsn), 0)::bigint FROM pg_replication_slots WHERE slot_name = $1::text",
                        slot)
                .stream()
                .map(row -> new Slot(slot, row.getBoolean(0), row.getLong(1)))
                .findFirst()
                .orElse(null);
    }

    /** The connection takes a moment to let go of the slot. */
    @Override
    public void release(boolean drop) {
        database.read(connection -> {
            connection.execute("""
                    DO $$ DECLARE ours name := %s; BEGIN
                        FOR attempt IN 1..200 LOOP
                            PERFORM pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE slot_name = ours AND database = current_database() AND active;
                            EXIT WHEN NOT FOUND;
                            PERFORM pg_sleep(0.05);
                        END LOOP;
                        PERFORM pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ours AND database = current_database() AND %s;
                    END $$""".formatted(SqlQuoting.literal(slot), drop));
            return true;
        });
    }
}
