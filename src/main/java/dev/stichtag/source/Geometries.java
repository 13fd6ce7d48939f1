package dev.stichtag.source;

import dev.stichtag.change.Json;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Points and shapes as the JSON objects that Debezium makes of them. */
final class Geometries {
    private static final int POINT_BYTES = 21;
    private static final int HAS_SRID = 0x2000_0000;

    private Geometries() {}

    /** From PostgreSQL's {@code (x,y)}. */
    static String postgresPoint(String text) {
        String[] parts = text.substring(1, text.length() - 1).split(",", 2);
        ByteBuffer wkb = ByteBuffer.allocate(POINT_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        wkb.put((byte) 1).putInt(1).putDouble(Double.parseDouble(parts[0])).putDouble(Double.parseDouble(parts[1]));
        return json(wkb.array(), null, true);
    }

    /** From PostGIS's extended well-known binary, in hexadecimal. */
    static String postgis(String hex) {
        byte[] wkb = HexFormat.of().parseHex(hex);
        ByteBuffer header = ordered(wkb);
        return json(wkb, (header.getInt(1) & HAS_SRID) == 0 ? null : header.getInt(5), false);
    }

    /** From MySQL's own format, in base64: four bytes of SRID, and well-known binary. */
    static String mySql(String base64, boolean point) {
        byte[] stored = Base64.getDecoder().decode(base64);
        int srid = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN).getInt();
        return json(Arrays.copyOfRange(stored, Integer.BYTES, stored.length), srid == 0 ? null : srid, point);
    }

    private static String json(byte[] wkb, @Nullable Integer srid, boolean point) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        if (point) {
            fields.put("x", coordinate(ordered(wkb).getDouble(5)));
            fields.put("y", coordinate(ordered(wkb).getDouble(13)));
        }
        fields.put("wkb", Base64.getEncoder().encodeToString(wkb));
        fields.put("srid", srid);
        return Json.write(fields);
    }

    private static Object coordinate(double value) {
        return Double.isFinite(value) ? new Json.Numeral(Double.toString(value)) : Double.toString(value);
    }

    private static ByteBuffer ordered(byte[] wkb) {
        return ByteBuffer.wrap(wkb).order(wkb[0] == 1 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
    }
}
