package dev.stichtag.source.database;

import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.source.database.TableShape.IndexPart;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.SslRequest;
import dev.stichtag.store.Tls;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.SqlQuoting;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.PgConnection;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.SqlConnection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** PostgreSQL, as a primary or a replica. */
final class PostgresEngine implements Engine {
    private static final String TABLE = """
            (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
             WHERE n.nspname = $1::text AND c.relname = $2::text)""";

    @Override
    public Future<? extends SqlConnection> connect(Vertx vertx, DatabaseUrl url) {
        Tls tls = Tls.of(url);
        PgConnectOptions options = new PgConnectOptions().setSslMode(tls.mode());
        Engine.address(options, url, tls);
        // A connection pooler refuses most other settings here, so each transaction makes its own.
        options.setProperties(Map.of("application_name", "stichtag", "client_encoding", "utf8"));
        return SslRequest.settle(vertx, options).compose(settled -> PgConnection.connect(vertx, settled));
    }

    /** With {@code row_security} off, a policy that would hide rows is an error instead. */
    @Override
    public void begin(SourceConnection connection) {
        connection.execute("""
                BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
                SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'iso_8601';
                SET LOCAL bytea_output = 'hex'; SET LOCAL extra_float_digits = 3; SET LOCAL row_security = off""");
    }

    /** {@code txid_current_snapshot} is {@code pg_current_snapshot} under the name that versions before 13 know too. */
    @Override
    public Point beginSnapshot(SourceConnection connection) {
        begin(connection);
        Row row = connection.row("""
                SELECT txid_current_snapshot()::text || ' ' || pg_wal_lsn_diff(
                           CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END, '0/0'),
                       CASE WHEN pg_is_in_recovery() THEN (extract(epoch FROM pg_last_xact_replay_timestamp()) * 1000000)::bigint END""");
        return new Point(() -> row.getString(0), row.getLong(1));
    }

    @Override
    public long clockMicros(SourceConnection connection) {
        return connection
                .row("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint")
                .getLong(0);
    }

    @Override
    public String tablesSql() {
        return """
                SELECT n.nspname::text, c.relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                WHERE c.relkind IN ('r', 'p') AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_' ORDER BY 1, 2""";
    }

    @Override
    public TableShape describe(SourceConnection connection, Name name) {
        List<String> parts = List.of(name.schema(), name.table());
        List<Field> columns = connection.rows("""
                WITH RECURSIVE typed AS (
                    SELECT attnum, attname, atttypid AS type_id, atttypmod AS modifier, false AS is_array, attnotnull AS required,
                           attcollation,
                           coalesce(to_jsonb(a) ->> 'attgenerated', '') <> '' AS generated, 0 AS depth
                    FROM pg_attribute a WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped
                    UNION ALL
                    SELECT attnum, attname, CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END,
                           CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE modifier END, is_array OR t.typtype <> 'd',
                           required OR (t.typnotnull AND NOT is_array), attcollation, generated, depth + 1
                    FROM typed JOIN pg_type t ON t.oid = type_id
                    WHERE t.typtype = 'd' OR EXISTS (SELECT FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid))
                SELECT DISTINCT ON (attnum) attname::text, format_type(type_id, modifier) || brackets,
                       CASE WHEN t.typtype = 'e'
                            THEN (SELECT concat('enum(', string_agg(concat(chr(39), replace(enumlabel, chr(39), chr(39) || chr(39)), chr(39)),
                                                                    ',' ORDER BY enumsortorder), ')')
                                  FROM pg_enum WHERE enumtypid = t.oid)
                            WHEN t.typtype = 'b' THEN regexp_replace(format_type(type_id, modifier), '^.*[.]', '')
                            ELSE format_type(type_id, modifier) END || brackets,
                       (SELECT coalesce(c ->> 'colllocale', c ->> 'colliculocale', c ->> 'collcollate')
                        FROM pg_collation o, to_jsonb(o) c WHERE o.oid = attcollation AND c ->> 'collisdeterministic' = 'false'),
                       NOT required, generated
                FROM typed JOIN pg_type t ON t.oid = type_id, LATERAL (SELECT CASE WHEN is_array THEN '[]' ELSE '' END) b (brackets)
                ORDER BY attnum, depth DESC""".formatted(TABLE), parts).stream()
                .map(row -> new Field(
                        row.getString(0),
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        Dialect.POSTGRES,
                        row.getBoolean(4),
                        row.getBoolean(5)))
                .toList();
        List<IndexPart> indexed = connection.rows("""
                SELECT a.attname::text, i.indisprimary, k.place = 1
                FROM pg_index i CROSS JOIN unnest(i.indkey::int2[]) WITH ORDINALITY k (attnum, place)
                JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
                WHERE i.indrelid = %s AND i.indisvalid AND i.indpred IS NULL AND k.place <= i.indnkeyatts ORDER BY k.place""".formatted(TABLE), parts).stream()
                .map(row -> new IndexPart(row.getString(0), row.getBoolean(1), row.getBoolean(2)))
                .toList();
        List<Row> table =
                connection.rows("SELECT relkind = 'r' AND relhassubclass FROM pg_class WHERE oid = " + TABLE, parts);
        if (table.isEmpty()) {
            throw new SourceFailure("The table " + name + " was dropped while it was read");
        }
        return TableShape.of(name, columns, indexed, table.get(0).getBoolean(0));
    }

    @Override
    public ReplicationInfo replication(SourceConnection connection, TableShape table) {
        List<String> parts = List.of(table.schema(), table.name());
        List<String> ancestors = connection.rows("""
                WITH RECURSIVE above (oid, depth) AS (
                    SELECT %s, 0
                    UNION ALL
                    SELECT inhparent, depth + 1 FROM above JOIN pg_class c USING (oid) JOIN pg_inherits ON inhrelid = c.oid WHERE relispartition)
                SELECT nspname || '.' || relname FROM above JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
                WHERE depth > 0 ORDER BY depth""".formatted(TABLE), parts).stream()
                .map(row -> row.getString(0))
                .toList();
        List<Row> relations = connection.rows("""
                WITH RECURSIVE below (oid, depth) AS (
                    SELECT %s, 0
                    UNION ALL
                    SELECT c.oid, depth + 1 FROM below JOIN pg_inherits ON inhparent = below.oid JOIN pg_class c ON c.oid = inhrelid WHERE relispartition)
                SELECT quote_ident(nspname) || '.' || quote_ident(relname) AS name, relkind = 'p' AS partitioned, relpersistence <> 'p' AS unlogged,
                       EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND NOT indimmediate) AS deferrable_key,
                       ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND (relreplident = 'f' OR EXISTS (
                           SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
                              AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END))) AS identity
                FROM below JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
                WHERE relkind IN ('r', 'p') ORDER BY depth, 1""".formatted(TABLE), parts);
        return new ReplicationInfo(
                ancestors,
                relations.stream().anyMatch(row -> row.getBoolean("partitioned")),
                relations.stream()
                        .map(row -> new ReplicationInfo.Relation(
                                row.getString("name"),
                                Set.of(row.getArrayOfStrings("identity")),
                                row.getBoolean("deferrable_key"),
                                row.getBoolean("unlogged")))
                        .toList(),
                ReplicationInfo.uniqueKeys(connection.rows("""
                        SELECT indexrelid::text, attname::text FROM pg_index JOIN pg_attribute ON attrelid = indrelid
                        WHERE indrelid = %s AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
                          AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])""".formatted(TABLE), parts)),
                ReplicationInfo.references(connection.rows("""
                        SELECT conname::text, own.attname::text, nspname || '.' || relname, target.attname::text
                        FROM pg_constraint k CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY part (own_number, target_number, place)
                        JOIN pg_attribute own ON own.attrelid = conrelid AND own.attnum = own_number
                        JOIN pg_attribute target ON target.attrelid = confrelid AND target.attnum = target_number
                        JOIN pg_class c ON c.oid = confrelid JOIN pg_namespace n ON n.oid = relnamespace
                        WHERE conrelid = %s AND contype = 'f' AND convalidated ORDER BY place""".formatted(TABLE), parts)),
                List.of());
    }

    @Override
    public String quote(String identifier) {
        return SqlQuoting.identifier(identifier);
    }

    @Override
    public String parameter(int number) {
        return "$" + number;
    }

    /** The log reports an heir's rows under the heir's name. */
    @Override
    public String from(TableShape table) {
        return (table.inherited() ? "ONLY " : "") + Engine.super.from(table);
    }

    @Override
    public ColumnText text(Field field, String column) {
        return PostgresTexts.of(field, column);
    }

    @Override
    public String keyText(Field field, String column) {
        return column + "::text";
    }

    /** The server has quoted the type's name itself. */
    @Override
    public String keyValue(Field field, String parameter) {
        return parameter + "::text::"
                + (field.columnType().isMoment() ? field.type().replaceFirst("\\(\\d\\)", "") : field.type());
    }

    @Override
    public String after(List<String> columns, IntFunction<String> value) {
        return "(" + String.join(", ", columns) + ") > ("
                + IntStream.range(0, columns.size()).mapToObj(value).collect(Collectors.joining(", ")) + ")";
    }
}
