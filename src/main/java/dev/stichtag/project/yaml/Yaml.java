package dev.stichtag.project.yaml;

import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * A node of a YAML file, or the absence of one. A getter that finds something else than it expects records a mistake
 * and returns nothing, so that reading goes on. Keys match in any letter case, and every scalar is text.
 */
public final class Yaml {
    public static final int MAX_FILE_BYTES = 4 << 20;

    /** Text copied from a web page has them for spaces. Between quotes, one is data. */
    private static final Pattern NO_BREAK_SPACE = Pattern.compile("('[^'\\n]*+'|\"[^\"\\n]*+\")|\\xa0");

    private final @Nullable Node node;
    private final String name;
    private final FileLine place;
    private final Mistakes mistakes;

    private Yaml(@Nullable Node node, String name, FileLine place, Mistakes mistakes) {
        this.node = node instanceof ScalarNode scalar && scalar.getTag().equals(Tag.NULL) ? null : node;
        this.name = name;
        this.place = place;
        this.mistakes = mistakes;
    }

    /** Returns null, with a mistake recorded, unless the text is one YAML mapping. */
    public static @Nullable Yaml parse(String file, String text, Mistakes mistakes) {
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(MAX_FILE_BYTES);
        options.setMergeOnCompose(true);
        try {
            // JSON is YAML, except that it may be indented with tabs.
            String yaml = text.stripLeading().startsWith("{") ? text.replace('\t', ' ') : text;
            if (yaml.indexOf('\u00a0') >= 0) {
                yaml = NO_BREAK_SPACE
                        .matcher(yaml)
                        .replaceAll(found -> found.group(1) == null ? " " : Matcher.quoteReplacement(found.group()));
            }
            Node root = new MergingComposer(yaml, options).getSingleNode();
            if (root instanceof MappingNode) {
                return new Yaml(
                        root, "the file", new FileLine(file, root.getStartMark().getLine() + 1), mistakes);
            }
            mistakes.add(
                    new FileLine(file, 1),
                    root == null ? "The file is empty" : "The file is not a mapping",
                    "Write it as 'key: value' lines.");
        } catch (MarkedYAMLException e) {
            Mark mark = e.getProblemMark();
            mistakes.add(
                    new FileLine(file, mark == null ? 1 : mark.getLine() + 1),
                    "This is not valid YAML: " + Words.printable(String.valueOf(e.getProblem())),
                    text.stripLeading().startsWith("```")
                            ? "Remove the lines with ``` that were copied along."
                            : "Indent with spaces, and put quotes around text that holds ': ' or ' #', or starts with a quote or bracket.");
        } catch (YAMLException e) {
            mistakes.add(
                    new FileLine(file, 1),
                    "This is not valid YAML: " + Words.printable(String.valueOf(e.getMessage())),
                    "Save the file as plain UTF-8 text.");
        }
        return null;
    }

    /** The key under which this node stands. */
    public String name() {
        return name;
    }

    public FileLine place() {
        return place;
    }

    public boolean isPresent() {
        return node != null;
    }

    public boolean isMapping() {
        return node instanceof MappingNode;
    }

    public boolean isScalar() {
        return node instanceof ScalarNode;
    }

    public void reject(String message, String suggestion) {
        mistakes.add(place, message, suggestion);
    }

    public void note(String message, String suggestion) {
        mistakes.note(place, message, suggestion);
    }

    public Yaml get(String key) {
        return entries().stream()
                .filter(entry -> entry.name.equalsIgnoreCase(key))
                .findFirst()
                .orElseGet(() -> absent(key));
    }

    /** A node that is not there, at this one's place. */
    public Yaml absent(String key) {
        return new Yaml(null, key, place, mistakes);
    }

    /** This node if it is present, else the other. */
    public Yaml or(Yaml other) {
        return isPresent() || !other.isPresent() ? this : other;
    }

    /** The values of a mapping, each under its {@link #name}. */
    public List<Yaml> entries() {
        return entries(Words::lower);
    }

    /** The same for a mapping whose keys are data, and so differ by their letter case. */
    public List<Yaml> pairs() {
        return entries(UnaryOperator.identity());
    }

    private List<Yaml> entries(UnaryOperator<String> identity) {
        if (!(node instanceof MappingNode mapping)) {
            expected("'key: value' lines");
            return List.of();
        }
        Map<String, Yaml> entries = new LinkedHashMap<>();
        for (NodeTuple tuple : mapping.getValue()) {
            String key = tuple.getKeyNode() instanceof ScalarNode scalar
                    ? scalar.getValue().strip()
                    : "?";
            Yaml entry = new Yaml(tuple.getValueNode(), key, at(tuple.getKeyNode()), mistakes);
            Yaml first = entries.putIfAbsent(identity.apply(key), entry);
            if (first != null) {
                entry.reject(
                        UserError.quote(key) + " is set twice",
                        "Remove it here or in line " + first.place.line() + ".");
            }
        }
        return List.copyOf(entries.values());
    }

    /** The items of a list. A single value counts as a list of one. */
    public List<Yaml> items() {
        if (node instanceof SequenceNode sequence) {
            return sequence.getValue().stream()
                    .map(item -> new Yaml(item, name, at(item), mistakes))
                    .toList();
        }
        return node == null ? List.of() : List.of(this);
    }

    public Yaml allowOnly(String... keys) {
        List<String> known = List.of(keys);
        for (Yaml entry : entries()) {
            if (known.stream().noneMatch(entry.name::equalsIgnoreCase)) {
                entry.reject("Unknown key " + UserError.quote(entry.name), Spelling.suggest(entry.name, known));
            }
        }
        return this;
    }

    /** Rejects these keys where they stand without a value, which would silently mean their default. */
    public void requireValues(List<String> keys) {
        for (Yaml entry : entries()) {
            if (!entry.isPresent() && keys.stream().anyMatch(entry.name::equalsIgnoreCase)) {
                entry.reject(UserError.quote(entry.name) + " has no value", "Give it one, or remove the key.");
            }
        }
    }

    public @Nullable String text() {
        if (node instanceof ScalarNode scalar) {
            return scalar.getValue();
        }
        expected("a single value");
        return null;
    }

    /** The text, which must be there. The example shows a value for it. */
    public @Nullable String required(String example) {
        String text = text();
        if (node == null || (text != null && text.isBlank())) {
            reject("'" + name + "' is missing", "Add '" + name + ": " + example + "'.");
            return null;
        }
        return text == null ? null : text.strip();
    }

    /**
     * What this node names, in any letter case. Null without a name, and with a mistake if the name is unknown.
     *
     * @param unknown the start of that mistake's message, which ends with the name
     */
    public <T> @Nullable T lookUp(Map<String, T> known, @Nullable String given, String unknown) {
        T found = given == null ? null : Spelling.lookUp(known, given);
        if (given != null && found == null) {
            reject(unknown + UserError.quote(given), Spelling.suggest(given, known.keySet()));
        }
        return found;
    }

    public boolean flag(boolean otherwise) {
        String text = text();
        return switch (text == null ? "" : Words.lower(text.strip())) {
            case "" -> otherwise;
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> {
                expected("true or false");
                yield otherwise;
            }
        };
    }

    public @Nullable Integer wholeNumber() {
        String text = text();
        if (text != null && !text.strip().matches("-?\\d{1,9}")) {
            expected("a whole number");
            return null;
        }
        return text == null ? null : Integer.valueOf(text.strip());
    }

    public <E extends Enum<E>> E choice(E otherwise) {
        String text = text();
        if (text == null) {
            return otherwise;
        }
        List<E> all = List.copyOf(EnumSet.allOf(otherwise.getDeclaringClass()));
        for (E candidate : all) {
            if (candidate.name().equalsIgnoreCase(text.strip())) {
                return candidate;
            }
        }
        reject(
                "'" + name + "' cannot be " + UserError.quote(text),
                Spelling.suggest(text, all.stream().map(Words::of).toList()));
        return otherwise;
    }

    private void expected(String what) {
        if (node != null) {
            reject(UserError.quote(name) + " must be " + what, "Check its value and the indentation below it.");
        }
    }

    private FileLine at(Node child) {
        return new FileLine(place.file(), child.getStartMark().getLine() + 1);
    }
}
