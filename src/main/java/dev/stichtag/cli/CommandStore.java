package dev.stichtag.cli;

import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.embedded.LocalPostgres;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/** The PostgreSQL that a command works on without a service: the configured store, or a temporary one. */
final class CommandStore {
    private static final String STORE_URL = "STICHTAG_STORE_URL";

    private CommandStore() {}

    static @Nullable DatabaseUrl storeUrl() {
        String url = System.getenv(STORE_URL);
        return url == null || url.isBlank() ? null : DatabaseUrl.parse(url, STORE_URL);
    }

    /** For work that writes nothing, and needs no table. */
    static <T> T withStore(Function<StoreReader, T> work) throws IOException {
        return withPostgres(storeUrl(), (vertx, address) -> {
            try (Store store = Store.connect(vertx, address)) {
                return work.apply(store);
            }
        });
    }

    /** @param given null for a temporary one */
    static <T> T withPostgres(@Nullable DatabaseUrl given, BiFunction<Vertx, DatabaseUrl, T> work) throws IOException {
        if (given == null) {
            Path folder = Files.createTempDirectory("stichtag-check-");
            try (LocalPostgres postgres =
                    LocalPostgres.start(folder, Map.of("shared_buffers", "16MB", "fsync", "off"))) {
                return withPostgres(DatabaseUrl.parse(postgres.url(), STORE_URL), work);
            } finally {
                PathUtils.deleteDirectory(folder);
            }
        }
        Vertx vertx = Vertx.vertx();
        try {
            return work.apply(vertx, given);
        } finally {
            vertx.close().toCompletionStage().toCompletableFuture().join();
        }
    }
}
