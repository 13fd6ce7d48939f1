package dev.stichtag;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("unit")
class ManualTest {
    private static final Path CONTENTS = Path.of("docs/README.md");

    @Test
    void everyLinkLeadsToAFileAndItsHeading() throws IOException {
        List<String> broken = new ArrayList<>();
        for (Path page : pages("README.md", "CHANGELOG.md", "clients", "docs", "examples", "k8s", "native")) {
            brokenLinks(page).forEach(link -> broken.add(page + ": " + link));
        }
        assertThat(broken).isEmpty();
    }

    @Test
    void linkToAMissingFileOrHeadingIsFound(@TempDir Path folder) throws IOException {
        Path page = Files.writeString(
                folder.resolve("a.md"), "# The `real` one\n[a](a.md#the-real-one) [b](b.md) [c](#other) `[d](code)`");

        assertThat(brokenLinks(page)).containsExactly("b.md", "#other");
    }

    @Test
    void contentsLinkEveryPage() throws IOException {
        assertThat(pages("docs"))
                .filteredOn(page -> !page.equals(CONTENTS))
                .isSubsetOf(
                        links(CONTENTS).stream().map(CONTENTS::resolveSibling).toList());
    }

    private static List<Path> pages(String... places) throws IOException {
        List<Path> pages = new ArrayList<>();
        for (String place : places) {
            try (Stream<Path> files = Files.walk(Path.of(place))) {
                files.filter(file -> file.toString().endsWith(".md")).forEach(pages::add);
            }
        }
        return pages;
    }

    private static List<String> brokenLinks(Path page) throws IOException {
        List<String> broken = new ArrayList<>();
        for (String link : links(page)) {
            String[] parts = link.split("#", 2);
            Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
            if (!Files.exists(target) || (parts.length == 2 && !anchors(target).contains(parts[1]))) {
                broken.add(link);
            }
        }
        return broken;
    }

    /** Those within the tree. */
    private static List<String> links(Path page) throws IOException {
        return matches("]\\((?!https?:)([^)\\s]+)\\)", prose(page).replaceAll("`[^`\n]*`", ""));
    }

    /** As GitHub makes them. */
    private static List<String> anchors(Path page) throws IOException {
        return matches("(?m)^#+ (.*)", prose(page)).stream()
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\p{L}\\p{N} _-]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static String prose(Path page) throws IOException {
        return Files.readString(page).replaceAll("(?ms)^```.*?^```", "");
    }

    private static List<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
