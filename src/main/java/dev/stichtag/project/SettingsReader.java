package dev.stichtag.project;

import dev.stichtag.project.yaml.Durations;
import dev.stichtag.project.yaml.Names;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads {@code stichtag.yaml}. */
final class SettingsReader {

    private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)(?::-([^}]*))?}");
    private static final Duration DEFAULT_SETTLE = Duration.ofSeconds(1);

    private final Map<String, String> environment;

    /** Reads a scalar, with its environment variables filled in. */
    interface Expander {
        @Nullable
        String text(Yaml node);
    }

    SettingsReader(Map<String, String> environment) {
        this.environment = environment;
    }

    Map<String, Source> sources(Yaml file) {
        file.allowOnly("sources", "tables", "indexes", "reconciliation", "subjects", "receipts");
        if (file.get("sources").entries().isEmpty()) {
            file.get("sources")
                    .reject(
                            "The project has no source",
                            "Add 'sources:', and under a name of your choice 'kind: postgres' and the connector's 'topic_prefix'.");
        }
        ReconcileSettings reconciling = ReconcileSettings.read(file.get("reconciliation"));
        Map<String, Source> sources = new LinkedHashMap<>();
        for (Yaml entry : file.get("sources").entries()) {
            Source source = source(entry, reconciling);
            if (sources.values().stream().anyMatch(other -> other.topicPrefix().equals(source.topicPrefix()))) {
                entry.get("topic_prefix")
                        .reject(
                                "Two sources have the topic prefix " + source.topicPrefix(),
                                "Give each connector its own.");
            }
            checkTopics(entry.get("topics"), source, sources.values());
            sources.put(source.name(), source);
        }
        return sources;
    }

    /** All sources' topics become one pattern. Each part can be valid, and the whole not. */
    private static void checkTopics(Yaml node, Source source, Collection<Source> others) {
        try {
            Pattern.compile(
                    others.stream().map(other -> other.topicPattern() + "|").collect(Collectors.joining())
                            + source.topicPattern());
        } catch (PatternSyntaxException e) {
            if (node.isPresent()) {
                node.reject(
                        "'topics' cannot be joined with the other topics' patterns: " + e.getDescription(),
                        "End each \\Q with \\E, and leave out comments and named groups.");
            }
        }
    }

    /** Reads what needs the contracts, and checks the sources against them. */
    Project complete(Yaml file, Map<String, Source> sources, Catalog catalog) {
        for (Source source : sources.values()) {
            if (source.polling() != null) {
                source.polling()
                        .check(
                                file.get("sources").get(source.name()),
                                catalog.tablesOf(source.name()).toList());
            }
        }
        Map<String, TableOptions> options = TableOptions.read(file.get("tables"), catalog, this::expand);
        return new Project(
                sources,
                catalog,
                options,
                TableSetting.readAll(file.get("tables"), KnownSince.KEY, catalog, options, KnownSince::read),
                TableSetting.readAll(file.get("tables"), ArchiveHorizon.KEY, catalog, options, ArchiveHorizon::read),
                SubjectReader.read(file.get("subjects"), catalog, options),
                Retention.read(file, catalog, options),
                SearchIndexReader.read(file.get("indexes"), catalog, options, this::expand));
    }

    private Source source(Yaml entry, ReconcileSettings reconciling) {
        entry.allowOnly(
                "kind", "topic_prefix", "topics", "url", "debezium", "watermark", "registry", "poll", "capture");
        Names.check(entry, entry.name(), "source");
        entry.get("kind").required("postgres");
        Dialect dialect = entry.get("kind").choice(Dialect.POSTGRES);
        boolean captured = CaptureSettings.isAsked(entry, dialect);
        Yaml given = entry.get("debezium");
        ConnectorSettings wire = new ConnectorSettings(
                dialect, captured ? CaptureSettings.read(given, dialect, this::expand) : debezium(given));
        if (!captured) {
            ConnectorWarnings.note(given, wire);
        }
        Yaml prefixNode = entry.get("topic_prefix");
        String prefix = (captured && !prefixNode.isPresent()) || prefixNode.required(entry.name()) == null
                ? null
                : expand(prefixNode);
        if (prefix != null && !prefix.matches("[\\w.-]{1,200}")) {
            prefixNode.reject(
                    UserError.quote(prefix) + " cannot start a Kafka topic's name",
                    "Use the connector's topic.prefix.");
        }
        Yaml watermark = entry.get("watermark").allowOnly("settle", "markers", "pushed_in_order", "stale_after");
        Duration settle = Durations.fixed(watermark.get("settle"));
        return new Source(
                entry.name(),
                prefix == null ? entry.name() : prefix,
                topics(entry.get("topics")),
                Optional.ofNullable(expand(entry.get("url")))
                        .filter(url -> !url.isEmpty())
                        .orElse(null),
                wire,
                settle == null ? DEFAULT_SETTLE : settle,
                watermark.get("markers").flag(!wire.isFlattened()),
                watermark.get("pushed_in_order").flag(false),
                staleAfter(watermark.get("stale_after")),
                RegistrySettings.read(entry.get("registry"), this::expand),
                PollSettings.read(entry, dialect),
                captured,
                reconciling);
    }

    private static @Nullable Duration staleAfter(Yaml node) {
        if ("off".equalsIgnoreCase(node.text())) {
            return Duration.ZERO;
        }
        Duration limit = Durations.fixed(node);
        if (limit != null && limit.isZero()) {
            node.reject("Every watermark is behind the clock", "Give a length such as 5m, or 'off' for no limit.");
        }
        return limit;
    }

    private @Nullable Pattern topics(Yaml node) {
        String text = expand(node);
        try {
            return text == null ? null : Pattern.compile(text);
        } catch (PatternSyntaxException e) {
            node.reject("'topics' is not a regular expression: " + e.getDescription(), "Write it like 'ledger\\..*'.");
            return null;
        }
    }

    /** Takes the settings alone, or the whole document that Kafka Connect's REST interface holds. */
    private Map<String, String> debezium(Yaml node) {
        Map<String, String> settings = new HashMap<>();
        for (Yaml entry : node.get("config").or(node).entries()) {
            String name = Words.lower(entry.name());
            List<String> modes = ConnectorSettings.MODES.get(name);
            // Other settings keep their ${…}, which belong to Kafka Connect.
            String value = modes == null ? entry.text() : expand(entry);
            if (value != null && modes != null && !modes.contains(Words.lower(value.strip()))) {
                entry.reject(name + " cannot be " + UserError.quote(value), Spelling.suggest(value, modes));
            }
            String meant = modes == null && name.endsWith("mode")
                    ? Spelling.nearest(name, ConnectorSettings.MODES.keySet())
                    : null;
            if (meant != null) {
                entry.reject("Unknown setting " + UserError.quote(name), "Did you mean '" + meant + "'?");
            }
            if (value != null) {
                settings.put(name, value);
            }
        }
        return settings;
    }

    private @Nullable String expand(Yaml node) {
        String text = node.text();
        if (text == null) {
            return null;
        }
        StringBuilder result = new StringBuilder();
        Matcher variable = VARIABLE.matcher(text.strip());
        while (variable.find()) {
            String value = environment.getOrDefault(variable.group(1), variable.group(2));
            if (value == null) {
                node.reject(
                        "The environment variable " + variable.group(1) + " is not set",
                        "Set it, or give a default as in ${" + variable.group(1) + ":-value}.");
                return null;
            }
            variable.appendReplacement(result, Matcher.quoteReplacement(value));
        }
        return variable.appendTail(result).toString();
    }
}
