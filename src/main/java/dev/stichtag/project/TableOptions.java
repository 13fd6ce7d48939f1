package dev.stichtag.project;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.project.contract.Protection;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.View;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.HashKey;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What must never be stored of one table.
 *
 * @param key present if any column is hashed
 */
public record TableOptions(
        List<String> drop,
        List<String> hash,
        boolean dropsUndeclared,
        @Nullable HashKey key) {
    static final TableOptions NONE = new TableOptions(List.of(), List.of(), false, null);

    private static final String KEY_EXAMPLE = "${STICHTAG_HASH_KEY}";

    private enum Undeclared {
        KEEP,
        DROP
    }

    /** Reads the section {@code tables}, by table name. A table that protects nothing is left out. */
    static Map<String, TableOptions> read(Yaml section, Catalog catalog, SettingsReader.Expander expand) {
        Map<String, TableOptions> options = new TreeMap<>();
        for (Yaml entry : section.entries()) {
            entry.allowOnly(
                    "drop", "hash", "hash_key", "undeclared", KnownSince.KEY, ArchiveHorizon.KEY, Retention.KEY);
            // A copy of a protected value can arrive in a column that nobody has looked at.
            boolean protects = !entry.get("drop").items().isEmpty()
                    || !entry.get("hash").items().isEmpty();
            boolean dropsUndeclared =
                    entry.get("undeclared").choice(protects ? Undeclared.DROP : Undeclared.KEEP) == Undeclared.DROP;
            Table table = Table.named(entry, entry.name(), catalog.tables());
            if (table == null) {
                continue;
            }
            ProtectionCheck check = new ProtectionCheck(table, catalog.views().values());
            List<String> drop = check.dropped(entry.get("drop"));
            List<String> hash = check.hashed(entry.get("hash"));
            HashKey key = hash.isEmpty() ? null : key(entry.get("hash_key"), expand);
            if (dropsUndeclared || !drop.isEmpty() || !hash.isEmpty()) {
                options.put(table.name(), new TableOptions(drop, hash, dropsUndeclared, key));
            }
        }
        catalog.views()
                .values()
                .forEach(view -> view.lookups().forEach(lookup -> checkHashes(section, options, view, lookup)));
        return options;
    }

    /** A key that is hashed on one side only, or with two secrets, would silently find no row. */
    private static void checkHashes(Yaml section, Map<String, TableOptions> options, View view, Lookup lookup) {
        for (int i = 0; i < lookup.key().size(); i++) {
            ColumnReference column = lookup.key().get(i).column();
            Column target = lookup.table().contract().key().get(i);
            if (column != null) {
                Lookup parent = column.lookup();
                Table table = parent == null ? view.table() : parent.table();
                if (!secretOf(options, table, column.column()).equals(secretOf(options, lookup.table(), target))) {
                    section.reject(
                            "The lookup " + lookup.name() + " of the view " + view.name() + " compares " + table.name()
                                    + "." + column.column().name() + " with "
                                    + lookup.table().name() + "."
                                    + target.name() + ", and they are not hashed alike",
                            "Hash both with the same 'hash_key', or neither.");
                }
            }
        }
    }

    /** The fingerprint of the secret with which a column is hashed, or empty text. */
    static String secretOf(Map<String, TableOptions> options, Table table, Column column) {
        TableOptions own = options.get(table.name());
        return own != null && own.key != null && own.hashes(table, column) ? own.key.fingerprint() : "";
    }

    private static @Nullable HashKey key(Yaml node, SettingsReader.Expander expand) {
        String written = node.required(KEY_EXAMPLE);
        if (written != null && !written.matches("\\$\\{\\w+}")) {
            node.reject(
                    "The key must come from the environment, and have no default",
                    "Write 'hash_key: " + KEY_EXAMPLE + "'.");
            return null;
        }
        String secret = written == null ? null : expand.text(node);
        if (secret != null && secret.strip().length() < HashKey.MIN_CHARS) {
            node.reject(
                    "The key in " + written + " has fewer than " + HashKey.MIN_CHARS + " characters",
                    "Use a random secret, as from 'openssl rand -hex 32', and keep it as long as the store.");
            return null;
        }
        // A secret that is made from a file often ends in a line break, which must not make it another key.
        return secret == null ? null : new HashKey(secret.strip());
    }

    boolean drops(Table table, Column column) {
        return isAmong(drop, table, column);
    }

    boolean hashes(Table table, Column column) {
        return isAmong(hash, table, column);
    }

    /** A listed name may be one that the column had in an earlier version. */
    private static boolean isAmong(List<String> names, Table table, Column column) {
        return names.stream()
                .map(name -> requireNonNull(ProtectedColumn.find(table, name, null)))
                .anyMatch(found -> found.versions().contains(column));
    }

    /** @param table as the store has it, with the contract versions that the project's folder no longer has */
    public Protection protect(Table table) {
        return new Protection(
                table,
                Stream.concat(
                                hash.stream().map(name -> requireNonNull(ProtectedColumn.find(table, name, key))),
                                drop.stream().map(name -> requireNonNull(ProtectedColumn.find(table, name, null))))
                        .toList(),
                dropsUndeclared);
    }
}
