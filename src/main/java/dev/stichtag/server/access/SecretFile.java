package dev.stichtag.server.access;

import dev.stichtag.value.UserError;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** A small file that a setting names, in UTF-8, or UTF-16 with its mark. */
public final class SecretFile {
    static final int MAX_BYTES = 1 << 20;

    private SecretFile() {}

    /** The error leaves out the path, since people put the secret itself there by mistake. */
    public static String read(Path file, String setting) {
        String found;
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length <= MAX_BYTES) {
                boolean utf16 = bytes.length > 1 && (bytes[0] & 0xfe) == 0xfe;
                return new String(bytes, utf16 ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8)
                        .replace("\uFEFF", "");
            }
            found = "a larger one";
        } catch (NoSuchFileException e) {
            found = "no such file";
        } catch (AccessDeniedException e) {
            found = "one that this user may not read";
        } catch (IOException e) {
            found = "nothing that can be read";
        }
        throw UserError.invalidSetting(setting + " as the path of a file of up to 1 MB", found, "Correct it.");
    }
}
