package dev.stichtag.project;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.yaml.Durations;
import dev.stichtag.value.Words;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What {@code stichtag.yaml} says of stored data and answers, in a form that can be compared. It holds no secret and no address.
 *
 * @param byKind by the word of a {@link Kind}, a text for each index, table, column or subject
 */
public record ProjectOptions(Map<String, SortedMap<String, String>> byKind) {
    public enum Kind {
        INDEX,
        EMBEDDING,
        HASH,
        DROP,
        KNOWN_SINCE,
        ARCHIVE,
        /** Its texts are seconds. */
        RETAIN,
        RETAIN_BY,
        /** Its text is seconds. */
        RETAIN_RECEIPTS,
        SUBJECT
    }

    public static ProjectOptions of(Project project) {
        ProjectOptions options = new ProjectOptions(new TreeMap<>());
        project.indexes()
                .values()
                .forEach(index -> options.add(index, project.catalog().table(index.table())));
        project.tableOptions()
                .forEach((table, own) -> own.protect(project.catalog().table(table))
                        .columns()
                        .forEach(column -> options.put(
                                column.key() == null ? Kind.DROP : Kind.HASH, table + "." + column.name(), "")));
        project.knownSince()
                .forEach((table, since) ->
                        options.put(Kind.KNOWN_SINCE, table, since.column().slot() + " in " + since.zone()));
        project.archives()
                .forEach((table, archive) -> options.put(
                        Kind.ARCHIVE,
                        table,
                        archive.by().slot() + " after " + archive.age().months() + " months and "
                                + archive.age().fixed()));
        project.retention().forEach(options::add);
        project.subjects()
                .forEach((name, subject) -> options.put(
                        Kind.SUBJECT,
                        name,
                        subject.rows()
                                .all()
                                .map(ProjectOptions::describe)
                                .sorted()
                                .collect(Collectors.joining("; "))));
        return options;
    }

    private void add(SearchIndex index, Table table) {
        put(
                Kind.INDEX,
                index.name(),
                "%s of %s %s in %s, filters %s%s"
                        .formatted(
                                index.text(),
                                table.name(),
                                table.contract().version(),
                                index.language(),
                                index.filters(),
                                index.supersedes() ? ", with deleted rows" : ""));
        EmbeddingSettings embedding = index.embedding();
        if (embedding != null) {
            put(Kind.EMBEDDING, index.name(), embedding.characters() + " characters by " + embedding.model());
        }
    }

    private void add(String table, Retention retention) {
        put(Kind.RETAIN, table, retention.age());
        put(Kind.RETAIN_RECEIPTS, "receipts", retention.receipts());
        Column by = retention.by();
        if (by != null) {
            put(Kind.RETAIN_BY, table, by.slot());
        }
    }

    private static String describe(Subject.Rows rows) {
        return "%s of %s by %s"
                .formatted(
                        rows.columns() == null
                                ? "all"
                                : rows.columns().stream().sorted().toList(),
                        rows.table().name(),
                        rows.by().stream().map(Column::slot).toList());
    }

    private void put(Kind kind, String subject, Durations.@Nullable Length length) {
        if (length != null) {
            put(kind, subject, Long.toString(Retention.roughly(length).toSeconds()));
        }
    }

    private void put(Kind kind, String subject, String text) {
        byKind.computeIfAbsent(Words.of(kind), none -> new TreeMap<>()).put(subject, text);
    }

    public SortedMap<String, String> of(Kind kind) {
        return byKind.getOrDefault(Words.of(kind), new TreeMap<>());
    }
}
