package dev.stichtag.source.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.value.Dialect;
import io.vertx.mssqlclient.impl.MSSQLRowImpl;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.desc.ColumnDescriptor;
import io.vertx.sqlclient.impl.RowDesc;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** All that can be checked without a server: the statements' text, and how their rows are read. */
@Tag("unit")
class SqlServerStatementsTest {
    private static final TableShape SHAPE = new TableShape(
            "dbo",
            "pay]ments",
            List.of(field("bank", "nvarchar(8)"), field("id", "bigint"), field("amount", "money")),
            List.of("bank", "id"),
            Set.of("bank"),
            false);

    private static Field field(String name, String type) {
        return new Field(name, type, type, null, Dialect.SQLSERVER, false, false);
    }

    private static TrackedChanges.Query query(List<String> after, int limit) {
        return new TrackedChanges.Query(new SqlServerEngine(), SHAPE, 41, after, limit);
    }

    private static Row row(Object... values) {
        Row row = new MSSQLRowImpl(new RowDesc(new ColumnDescriptor[0]) {});
        Arrays.asList(values).forEach(row::addValue);
        return row;
    }

    @Test
    void aPageJoinsTheChangedKeysToTheirRowsAndGoesOnAfterItsPlace() {
        Select select = query(List.of("north", "7"), 500).select();

        assertThat(select.sql())
                .contains("CONVERT(nvarchar(max), t.[amount], 2)")
                .endsWith(" FROM CHANGETABLE(CHANGES [dbo].[pay]]ments], 41) c"
                        + " LEFT JOIN [dbo].[pay]]ments] t ON t.[bank] = c.[bank] AND t.[id] = c.[id]"
                        + " WHERE c.[bank] >= @p1 AND (c.[bank] > @p2 OR c.[id] > CONVERT(bigint, @p3))"
                        + " ORDER BY c.[bank], c.[id] OFFSET 0 ROWS FETCH NEXT 500 ROWS ONLY");
        assertThat(select.parameters()).containsExactly("north", "north", "7");
    }

    @Test
    void aChangedKeyWithoutARowIsADelete() {
        List<Row> rows = List.of(
                row("north", "7", "1.5000", "north", "7", 0, "north", "7"),
                row(null, null, null, "north", "8", 1, "north", "8"));

        assertThat(query(List.of(), 2).read(rows, 5))
                .isEqualTo(new RowPage(
                        List.of(Map.of("bank", "north", "id", "7", "amount", "1.5000")),
                        List.of(Map.of("bank", "north", "id", "8")),
                        List.of("north", "8"),
                        5));
        assertThat(query(List.of(), 3).read(rows, 5).next()).isEmpty();
    }

    @Test
    void typesAreNamedWithTheirLengthInCharacters() {
        assertThat(SqlServerEngine.typeName("nvarchar", 16, 0, 0)).isEqualTo("nvarchar(8)");
        assertThat(SqlServerEngine.typeName("varbinary", -1, 0, 0)).isEqualTo("varbinary(max)");
        assertThat(SqlServerEngine.typeName("decimal", 9, 18, 2)).isEqualTo("decimal(18,2)");
        assertThat(SqlServerEngine.typeName("datetime2", 8, 27, 7)).isEqualTo("datetime2(7)");
    }

    @Test
    void anAddressGetsItsDialectsPort() {
        assertThat(DatabaseUrl.parse("sqlserver://reader:secret@db/core", "url", Dialect.SQLSERVER))
                .hasToString("reader@db:1433/core");
        assertThat(DatabaseUrl.parse("mariadb://reader:secret@db", "url", Dialect.MYSQL))
                .hasToString("reader@db:3306/");
    }
}
