package dev.stichtag.project;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.project.yaml.Yaml;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds a project's files in its folder, in any letter case, and reads their text. */
public final class ProjectFiles {
    public static final String SETTINGS = "stichtag.yaml";
    /** The settings are found under either name. */
    public static final List<String> SETTINGS_NAMES = List.of(SETTINGS, "stichtag.yml");

    private static final int MAX_FILES = 5000;

    private ProjectFiles() {}

    static @Nullable Path settings(Path folder) {
        return child(folder, SETTINGS_NAMES);
    }

    /** Adds the texts of the YAML files below a part of the folder, by their paths. */
    public static void collect(Path folder, String part, Map<String, String> files, Mistakes mistakes) {
        Path root = child(folder, List.of(part));
        if (root == null) {
            return;
        }
        // Kubernetes mounts a ConfigMap through links, beside hidden folders.
        try (Stream<Path> walk = Files.walk(root, 4, FileVisitOption.FOLLOW_LINKS)) {
            List<Path> found =
                    walk.filter(Files::isRegularFile).limit(MAX_FILES + 1L).toList();
            if (found.size() > MAX_FILES) {
                mistakes.add(
                        new FileLine(part, 1),
                        "The folder has more than " + MAX_FILES + " files",
                        "Split the project.");
                return;
            }
            for (Path file : found) {
                String path = part + "/" + root.relativize(file).toString().replace(File.separatorChar, '/');
                if (path.contains("/.") || path.matches("(?i).*(\\.md|\\.bak|~)")) {
                    continue;
                }
                String text = path.matches("(?i).*\\.ya?ml") ? text(file, path, mistakes) : null;
                if (text != null) {
                    files.put(path, text);
                } else if (!path.matches("(?i).*\\.ya?ml")) {
                    mistakes.note(
                            new FileLine(path, 1),
                            "The file is not read",
                            "If it should be, let its name end in .yaml.");
                }
            }
        } catch (IOException | UncheckedIOException e) {
            mistakes.add(
                    new FileLine(part, 1), "The folder cannot be read: " + e.getMessage(), "Check its permissions.");
        }
    }

    private static @Nullable Path child(Path folder, List<String> names) {
        try (Stream<Path> children = Files.list(folder)) {
            return children.sorted()
                    .filter(child -> names.stream().anyMatch(child.getFileName().toString()::equalsIgnoreCase))
                    .findFirst()
                    .orElse(null);
        } catch (IOException e) {
            return null;
        }
    }

    /** A file's text in UTF-8 or UTF-16, with plain line ends. Null, with a mistake recorded, if it cannot be read. */
    static @Nullable String text(Path file, String name, Mistakes mistakes) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(Yaml.MAX_FILE_BYTES + 1);
            if (bytes.length > Yaml.MAX_FILE_BYTES) {
                mistakes.add(
                        new FileLine(name, 1),
                        "The file is larger than " + (Yaml.MAX_FILE_BYTES >> 20) + " MB",
                        "Split it.");
                return null;
            }
            boolean utf16 = bytes.length > 1 && (bytes[0] & 0xfe) == 0xfe && (bytes[1] & 0xfe) == 0xfe;
            String text = new String(bytes, utf16 ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8)
                    .replace("\uFEFF", "")
                    .replaceAll("\r\n?", "\n");
            int unreadable = text.indexOf('\uFFFD');
            if (unreadable >= 0) {
                mistakes.add(
                        new FileLine(name, text.substring(0, unreadable).split("\n", -1).length),
                        "This line is not UTF-8",
                        "Save the file as UTF-8.");
            }
            return text;
        } catch (NoSuchFileException e) {
            mistakes.add(new FileLine(name, 1), "There is no such file", "Check its path.");
            return null;
        } catch (IOException e) {
            mistakes.add(new FileLine(name, 1), "The file cannot be read: " + e.getMessage(), "Check its permissions.");
            return null;
        }
    }

    /**
     * The text of a file that a command names.
     *
     * @throws Mistakes.Found if it cannot be read
     */
    public static String text(Path file) {
        Mistakes mistakes = new Mistakes();
        String text = text(file, file.toString(), mistakes);
        mistakes.throwIfAny();
        return requireNonNull(text);
    }
}
