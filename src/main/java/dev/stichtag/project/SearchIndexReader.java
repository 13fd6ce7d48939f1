package dev.stichtag.project;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.yaml.Names;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** Reads the section {@code indexes}, and holds it to the contracts and to the protected columns. */
record SearchIndexReader(Table table, TableOptions protection) {
    private static final int MAX_INDEXES = 100;
    private static final int MAX_COLUMNS = 16;
    private static final String DEFAULT_LANGUAGE = "english";

    /** Those of the oldest PostgreSQL that can be a store. */
    private static final List<String> LANGUAGES = List.of("""
            simple arabic armenian basque catalan danish dutch english finnish french german greek hindi hungarian
            indonesian irish italian lithuanian nepali norwegian portuguese romanian russian serbian spanish swedish
            tamil turkish yiddish""".split("\\s", -1));

    private static final Set<ColumnType.Kind> TEXTUAL =
            EnumSet.of(ColumnType.Kind.TEXT, ColumnType.Kind.JSON, ColumnType.Kind.UUID, ColumnType.Kind.INTEGER);
    private static final Set<ColumnType.Kind> EXACT =
            EnumSet.of(ColumnType.Kind.TEXT, ColumnType.Kind.UUID, ColumnType.Kind.BOOLEAN);

    static Map<String, SearchIndex> read(
            Yaml section, Catalog catalog, Map<String, TableOptions> options, SettingsReader.Expander expand) {
        if (section.entries().size() > MAX_INDEXES) {
            section.reject("There are more than " + MAX_INDEXES + " indexes", "Split the project.");
        }
        Map<String, SearchIndex> indexes = new TreeMap<>();
        for (Yaml entry : section.entries()) {
            Names.check(entry, entry.name(), "search index");
            entry.allowOnly("table", "text", "language", "filters", "deletes", "embedding")
                    .requireValues(List.of("language", "deletes", "embedding"));
            String language = language(entry.get("language"));
            boolean supersedes = entry.get("deletes").choice(Feature.Deletes.REMOVE) == Feature.Deletes.SUPERSEDE;
            EmbeddingSettings embedding = EmbeddingSettings.read(entry.get("embedding"), expand);
            Table table = Table.named(entry.get("table"), entry.get("table").required("payments"), catalog.tables());
            if (table != null) {
                SearchIndexReader columns =
                        new SearchIndexReader(table, options.getOrDefault(table.name(), TableOptions.NONE));
                List<String> text = columns.text(entry.get("text"));
                List<String> filters = columns.names(entry.get("filters"), columns::checkFilter);
                indexes.put(
                        entry.name(),
                        new SearchIndex(entry.name(), table.name(), text, language, filters, supersedes, embedding));
            }
        }
        return indexes;
    }

    /** Takes a name in English, or a code such as {@code de} or {@code en-GB}. */
    private static String language(Yaml node) {
        String text = node.text();
        if (text == null) {
            return DEFAULT_LANGUAGE;
        }
        String word = Words.lower(text.strip());
        String ofCode =
                Words.lower(Locale.forLanguageTag(word.replace('_', '-')).getDisplayLanguage(Locale.ENGLISH));
        if (LANGUAGES.contains(word) || LANGUAGES.contains(ofCode)) {
            return LANGUAGES.contains(word) ? word : ofCode;
        }
        String meant = Spelling.nearest(word, LANGUAGES);
        node.reject(
                "PostgreSQL has no rules for the language " + UserError.quote(text),
                meant != null
                        ? "Did you mean '" + meant + "'?"
                        : "Use one of: " + String.join(", ", LANGUAGES)
                                + ". 'simple' matches whole words of any language.");
        return DEFAULT_LANGUAGE;
    }

    private List<String> text(Yaml list) {
        if (list.items().isEmpty()) {
            list.reject("The index has no text column", "Name them, as in 'text: [memo]'.");
        }
        return names(list, this::checkText);
    }

    private List<String> names(Yaml list, BiConsumer<Yaml, Column> check) {
        if (list.items().size() > MAX_COLUMNS) {
            list.reject("'" + list.name() + "' has more than " + MAX_COLUMNS + " columns", "Leave some out.");
        }
        List<String> names = new ArrayList<>();
        for (Yaml item : list.items()) {
            String name = item.required("[memo]");
            Column column = name == null ? null : table.contract().column(name);
            if (name != null && column == null) {
                item.reject(
                        "The contract of " + table.name() + " has no column " + UserError.quote(name),
                        name.contains(",")
                                ? "Put several columns in brackets, as in [memo, counterparty]."
                                : Spelling.suggest(name, table.contract().columnNames()));
                // So that comparing two contracts names the index for a column that the newer one lacks.
                names.add(name);
            } else if (column != null && names.contains(column.name())) {
                item.reject("The column " + column.name() + " is listed twice", "Remove one.");
            } else if (column != null && protection.drops(table, column)) {
                item.reject(column.name() + " is dropped, and cannot be in an index", "Remove it from the index.");
            } else if (column != null) {
                check.accept(item, column);
                names.add(column.name());
            }
        }
        return names;
    }

    private void checkText(Yaml item, Column column) {
        if (protection.hashes(table, column)) {
            item.reject(
                    column.name() + " is hashed, so it has no text to search",
                    "List it under 'filters', and filter by the hash.");
        } else if (!TEXTUAL.contains(column.type().kind())) {
            item.reject(
                    column.name() + " is " + column.type() + ", which has no words",
                    "Text, JSON, uuid and integer columns can be searched. Others may go under 'filters'.");
        }
    }

    private void checkFilter(Yaml item, Column column) {
        ColumnType type = column.type();
        if (!type.isNumber() && !type.isMoment() && !EXACT.contains(type.kind())) {
            item.reject(
                    column.name() + " is " + type + ", which cannot be a filter",
                    "Text, uuid, boolean, number, date and timestamp columns can.");
        }
    }
}
