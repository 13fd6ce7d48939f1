package dev.stichtag.store.embedded;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The end of a child process's log, for an error message. */
public final class LogTail {
    private static final int MAX_BYTES = 64 * 1024;
    private static final int MAX_LINES = 12;
    private static final int ERROR_LINES = 4;
    private static final Pattern ERROR = Pattern.compile("\\b(ERROR|FATAL|PANIC)\\b");

    private LogTail() {}

    /** A paragraph that names the log and quotes its last error and its last lines, less the frames of Java stack traces. */
    public static String of(Path log) {
        try (RandomAccessFile file = new RandomAccessFile(log.toFile(), "r")) {
            long length = file.length();
            byte[] bytes = new byte[(int) Math.min(length, MAX_BYTES)];
            file.seek(length - bytes.length);
            file.readFully(bytes);
            List<String> lines = new String(bytes, StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("\tat ") && !line.startsWith("\t..."))
                    .toList();
            return "The end of " + log + ":\n  " + String.join("\n  ", excerpt(lines));
        } catch (IOException e) {
            return "Its log, " + log + ", cannot be read.";
        }
    }

    /** A program that gives up can write much more while it stops, so its last error is quoted wherever it is. */
    private static List<String> excerpt(List<String> lines) {
        int tailStart = Math.max(0, lines.size() - MAX_LINES);
        int error = IntStream.range(0, lines.size())
                .filter(i -> ERROR.matcher(lines.get(i)).find())
                .max()
                .orElse(tailStart);
        if (error + ERROR_LINES >= tailStart) {
            return lines.subList(Math.min(error, tailStart), lines.size());
        }
        List<String> quoted = new ArrayList<>(lines.subList(error, error + ERROR_LINES));
        quoted.add("...");
        quoted.addAll(lines.subList(tailStart, lines.size()));
        return quoted;
    }
}
