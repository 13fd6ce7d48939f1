package dev.stichtag.source.debezium;

import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Searches all that a store holds for values that must not be there. */
final class Traces {
    private Traces() {}

    /** Every row of every table as text, with bytes in hexadecimal, and all that is packed unpacked. */
    static String ofTables(String storeUrl) {
        String everyRow = String.join(
                " UNION ALL ",
                Stores.query(
                        storeUrl,
                        "SELECT format('SELECT t::text FROM %I.%I t', schemaname, tablename) FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"));
        List<String> texts = new ArrayList<>(Stores.query(storeUrl, everyRow));
        texts.addAll(Stores.query(
                storeUrl, "SELECT stichtag.unpack(row_values), stichtag.unpack(before_values) FROM stichtag.history"));
        try (Store store = Store.connect(Stores.VERTX, DatabaseUrl.parse(storeUrl, "the store"))) {
            StoredDeltas.indexIds(store).forEach(id -> texts.addAll(StoredDeltas.described(store, id)));
        }
        return String.join("\n", texts);
    }

    /** Those of the values that the text holds: as they are, in hexadecimal, or in base64 at any alignment. */
    static List<String> found(String text, List<String> values) {
        return values.stream()
                .filter(value -> spellings(value)
                        .flatMap(each -> Stream.of(each, hex(each)))
                        .anyMatch(text::contains))
                .toList();
    }

    private static Stream<String> spellings(String value) {
        Stream<String> base64 = IntStream.range(0, 3)
                .mapToObj(skipped -> value.substring(skipped, skipped + (value.length() - skipped) / 3 * 3))
                .map(part -> Base64.getEncoder().encodeToString(part.getBytes(StandardCharsets.UTF_8)));
        return Stream.concat(Stream.of(value), base64);
    }

    private static String hex(String text) {
        return HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
    }
}
