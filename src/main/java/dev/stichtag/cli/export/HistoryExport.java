package dev.stichtag.cli.export;

import static java.util.Objects.requireNonNull;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.client.TableLines;
import dev.stichtag.files.Field;
import dev.stichtag.files.FileFormat;
import dev.stichtag.files.SpillFile;
import dev.stichtag.files.TableWriter;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.ObjLongConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Brings a folder up to one batch of the store. A table's files count once the manifest names them, and all others of
 * ours are removed, so a run that was killed leaves nothing that the next does not mend.
 */
public final class HistoryExport {
    private static final Pattern OUR_FILE = Pattern.compile("\\.?batches-\\d+-\\d+-\\p{XDigit}+\\.parquet");
    private static final int VALID_FROM = 1;

    private final Client client;
    private final Path folder;
    private final Manifest manifest;
    private final ObjLongConsumer<String> progress;

    /** @param whole whether all its versions were written, in place of any earlier ones */
    public record Written(String table, long lines, boolean whole, long batch, List<String> caveats) {}

    private HistoryExport(Client client, Path folder, ObjLongConsumer<String> progress) throws IOException {
        this.client = client;
        this.folder = folder;
        this.progress = progress;
        manifest = Manifest.read(folder);
    }

    /** Every table that the folder has is brought along, so that none keeps erased values, and all are of one batch. */
    public static List<Written> run(Client client, Path folder, List<String> added, ObjLongConsumer<String> progress)
            throws IOException {
        JsonValue project = client.get("/v1/project");
        Map<String, String> known = new TreeMap<>();
        project.get("tables")
                .items()
                .forEach(table ->
                        known.put(table.get("table").text(), table.get("table").text()));
        Set<String> tables = new TreeSet<>();
        for (String name : added) {
            tables.add(Spelling.require(known, name.strip(), "table"));
        }
        Manifest.read(Files.createDirectories(folder));
        try (FileChannel lock =
                FileChannel.open(folder.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            if (lock.tryLock() == null) {
                throw UserError.unavailable(
                        "busy", "one export at a time to " + folder, "another", "Try again when it has ended.");
            }
            HistoryExport export = new HistoryExport(client, folder, progress);
            tables.addAll(export.manifest.tables().keySet());
            export.manifest.write(folder);
            return export.all(
                    tables.isEmpty() ? known.keySet() : tables,
                    known.keySet(),
                    project.get("receipt").text());
        }
    }

    private List<Written> all(Set<String> tables, Set<String> known, String receipt) throws IOException {
        List<Written> written = new ArrayList<>();
        for (String table : tables) {
            Manifest.ExportedTable before = manifest.tables().get(table);
            if (before != null && !known.contains(table)) {
                written.add(new Written(
                        table,
                        0,
                        false,
                        before.batch(),
                        List.of("not_updated: The service no longer has this table, or does not show it to this key")));
                continue;
            }
            try {
                written.add(export(table, receipt, before));
            } finally {
                removeUnlisted(table);
            }
        }
        return written;
    }

    private Written export(String table, String receipt, Manifest.@Nullable ExportedTable before) throws IOException {
        String query =
                Client.query(Fields.of("receipt", receipt).and("cursor", before == null ? null : before.cursor()));
        try (BufferedReader reader = client.lines("/v1/tables/" + Client.segment(table) + "/versions" + query);
                SpillFile spill = new SpillFile()) {
            TableLines lines =
                    new TableLines(reader, "The service went away during the export. Run the command again.");
            Map<String, SpillFile.Records> months = new TreeMap<>();
            long count = 0;
            for (List<@Nullable String> cells = lines.next(); cells != null; cells = lines.next()) {
                String from = requireNonNull(cells.get(VALID_FROM));
                SpillFile.Records month =
                        months.computeIfAbsent(from.substring(0, from.lastIndexOf('-')), none -> spill.new Records());
                cells.forEach(month::put);
                progress.accept(Words.printable(table), ++count);
            }
            JsonValue head = lines.head();
            boolean whole = head.get("after_batch").number() == 0;
            if (whole && months.isEmpty()) {
                // A reader needs a file to learn the columns from.
                months.put(YearMonth.now(ZoneOffset.UTC).toString(), spill.new Records());
            }
            List<String> files = new ArrayList<>(whole || before == null ? List.of() : before.files());
            String name = "batches-%d-%d-%s.parquet"
                    .formatted(
                            head.get("after_batch").number() + 1,
                            head.get("through_batch").number(),
                            Digest.hex(head.get("cursor").text()).substring(0, 8));
            for (Map.Entry<String, SpillFile.Records> month : months.entrySet()) {
                files.add(folderOf(table) + "/__month=" + month.getKey() + "/" + name);
                write(folder.resolve(files.get(files.size() - 1)), lines.fields(), month.getValue());
            }
            List<String> caveats = head.get("caveats").items().stream()
                    .map(caveat -> caveat.get("code") + ": " + caveat.get("detail"))
                    .toList();
            commit(
                    table,
                    new Manifest.ExportedTable(
                            head.get("through_batch").number(),
                            (String) head.get("watermark").value(),
                            head.get("cursor").text(),
                            caveats,
                            head.get("erasures").items().stream()
                                    .map(erasure -> requireNonNull(Json.object(erasure.value())))
                                    .toList(),
                            files));
            return new Written(table, count, whole, head.get("through_batch").number(), caveats);
        }
    }

    private void commit(String table, Manifest.ExportedTable exported) throws IOException {
        SortedMap<String, Manifest.ExportedTable> tables = new TreeMap<>(manifest.tables());
        tables.put(table, exported);
        new Manifest(manifest.format(), tables).write(folder);
        manifest.tables().put(table, exported);
    }

    /** A table's name is the user's text, and so is escaped. */
    private static String folderOf(String table) {
        return Client.segment(table).replace(".", "%2E").replace("*", "%2A");
    }

    /** Readers pass over a name that starts with a dot, and so never see half a file. */
    private static void write(Path file, List<Field> fields, SpillFile.Records lines) throws IOException {
        Path partial = Files.createDirectories(requireNonNull(file.getParent())).resolve("." + file.getFileName());
        lines.seal();
        try (FileOutputStream out = new FileOutputStream(partial.toFile())) {
            TableWriter writer = TableWriter.open(FileFormat.PARQUET, new BufferedOutputStream(out), fields, Map.of());
            while (lines.hasMore()) {
                List<@Nullable String> cells = new ArrayList<>();
                fields.forEach(field -> cells.add(lines.text()));
                writer.write(cells);
            }
            writer.close();
            out.getFD().sync();
        }
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private void removeUnlisted(String table) throws IOException {
        Path root = folder.resolve(folderOf(table));
        Manifest.ExportedTable exported = manifest.tables().get(table);
        Set<Path> listed = exported == null
                ? Set.of()
                : exported.files().stream().map(folder::resolve).collect(Collectors.toSet());
        if (Files.isDirectory(root)) {
            try (Stream<Path> files = Files.walk(root, 2)) {
                for (Path file : files.toList()) {
                    if (OUR_FILE.matcher(file.getFileName().toString()).matches() && !listed.contains(file)) {
                        Files.delete(file);
                    }
                }
            }
        }
    }
}
