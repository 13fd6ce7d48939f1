package dev.stichtag.cli.export;

import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an export's folder holds.
 *
 * @param tables by name
 */
record Manifest(int format, SortedMap<String, ExportedTable> tables) {
    static final String NAME = "manifest.json";
    private static final int FORMAT = 1;

    /**
     * @param cursor after which the next export goes on
     * @param erasures those whose values its files are without, as the service describes them
     * @param files relative to the folder
     */
    record ExportedTable(
            long batch,
            @Nullable String watermark,
            String cursor,
            List<String> caveats,
            List<Map<String, @Nullable Object>> erasures,
            List<String> files) {}

    /** An empty one for an empty folder. */
    static Manifest read(Path folder) throws IOException {
        Path file = folder.resolve(NAME);
        if (!Files.exists(file)) {
            try (Stream<Path> children = Files.list(folder)) {
                if (children.anyMatch(child -> !child.getFileName().toString().startsWith("."))) {
                    throw UserError.invalid(
                            "invalid_folder",
                            "an empty folder, or one with an export's " + NAME,
                            "other files in " + folder,
                            "Name a new one.");
                }
            }
            return new Manifest(FORMAT, new TreeMap<>());
        }
        try {
            Manifest manifest = Json.read(Files.readString(file), Manifest.class);
            if (manifest.format == FORMAT && manifest.tables != null) {
                return manifest;
            }
        } catch (UncheckedIOException | CharacterCodingException e) {
            // It is refused below.
        }
        throw UserError.invalid(
                "invalid_folder", file + " as an export wrote it", "something else", "Export to a new folder.");
    }

    /** It is replaced in one step, once it is on the disk. */
    void write(Path folder) throws IOException {
        Path partial = folder.resolve("." + NAME);
        Files.writeString(
                partial,
                Json.write(this) + "\n",
                StandardOpenOption.CREATE,
                StandardOpenOption.TRUNCATE_EXISTING,
                StandardOpenOption.SYNC);
        Files.move(partial, folder.resolve(NAME), StandardCopyOption.ATOMIC_MOVE);
    }
}
