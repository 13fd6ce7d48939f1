package dev.stichtag.server.access;

import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The API keys. Only their hashes are kept and compared, so that the time of a look-up says nothing of a key. */
final class ApiKeys {
    static final String VARIABLE = "STICHTAG_API_KEYS";
    static final String FILE_VARIABLE = "STICHTAG_API_KEYS_FILE";

    private static final Logger LOG = Logger.getLogger(ApiKeys.class);
    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}._@-]{1,64}");
    private static final Pattern KEY = Pattern.compile("[!-~]{24,512}");
    private static final Pattern HASH = Pattern.compile("sha256:[0-9a-f]{64}");
    private static final String HASH_PREFIX = "sha256:";

    private final Map<String, Caller> listed = new HashMap<>();
    private final @Nullable Path file;
    private volatile Map<String, Caller> byHash;
    private List<String> lastProblems = List.of();

    ApiKeys(String list, @Nullable Path file) {
        this.file = file;
        add(list, VARIABLE, listed, ApiKeys::refuse);
        byHash = load(ApiKeys::refuse);
    }

    boolean isSetUp() {
        return file != null || !listed.isEmpty();
    }

    int count() {
        return byHash.size();
    }

    @Nullable
    Caller find(String key) {
        return byHash.get(hash(key));
    }

    private static void refuse(UserError mistake) {
        throw mistake;
    }

    /**
     * Reads the file again. A key that it no longer has ends even if another entry has a mistake. Only a file that
     * cannot be read leaves the keys from before.
     */
    synchronized void refresh() {
        List<String> problems = new ArrayList<>();
        try {
            Map<String, Caller> loaded =
                    load(mistake -> problems.add(mistake.getMessage() + " Until then, that entry is no key."));
            if (!loaded.equals(byHash) || (problems.isEmpty() && !lastProblems.isEmpty())) {
                LOG.infof("%s has changed. There are %d API key(s) now.", FILE_VARIABLE, loaded.size());
            }
            byHash = loaded;
        } catch (UserError e) {
            problems.add(e.getMessage() + " Until then, the keys from before stay valid.");
        }
        if (!problems.isEmpty() && !problems.equals(lastProblems)) {
            LOG.error(problems.get(0));
        }
        lastProblems = problems;
    }

    private Map<String, Caller> load(Consumer<UserError> mistakes) {
        Map<String, Caller> keys = new HashMap<>(listed);
        if (file != null) {
            add(SecretFile.read(file, FILE_VARIABLE), FILE_VARIABLE, keys, mistakes);
        }
        return keys;
    }

    /** No error quotes an entry, since any part of a wrong one may be the key. */
    private static void add(String text, String setting, Map<String, Caller> keys, Consumer<UserError> mistakes) {
        List<String> lines = text.lines().toList();
        for (int line = 0; line < lines.size(); line++) {
            String[] entries = lines.get(line).replaceFirst("(^|\\s)#.*", "").split("[,;]", -1);
            for (int i = 0; i < entries.length; i++) {
                String place = setting
                        + (lines.size() > 1 ? ", line " + (line + 1) : "")
                        + (entries.length > 1 ? ", entry " + (i + 1) : "");
                try {
                    if (!entries[i].isBlank()) {
                        addEntry(entries[i], place, keys);
                    }
                } catch (UserError e) {
                    mistakes.accept(e);
                }
            }
        }
    }

    private static void addEntry(String entry, String place, Map<String, Caller> keys) {
        String[] parts = entry.split(":", 3);
        if (parts.length < 3 || !NAME.matcher(parts[0].strip()).matches()) {
            throw UserError.invalidSetting(
                    "name:roles:key in " + place,
                    parts.length < 3 ? "fewer parts" : "a name that is not 1 to 64 letters, digits or ._@-",
                    "Write it as in scoring:read+ingest:KEY.");
        }
        Caller caller = new Caller(parts[0].strip(), "key", null, Rights.parse(parts[1], place));
        String key = parts[2].strip();
        boolean hashed = Words.lower(key).startsWith(HASH_PREFIX);
        if (!(hashed ? HASH.matcher(Words.lower(key)) : KEY.matcher(key)).matches()) {
            throw UserError.invalidSetting(
                    (hashed
                                    ? "64 hexadecimal digits after sha256:"
                                    : "a key of 24 to 512 ASCII characters without spaces")
                            + " in " + place,
                    "something else",
                    "Make a key with 'openssl rand -hex 32'.");
        }
        if (keys.putIfAbsent(hashed ? Words.lower(key).substring(HASH_PREFIX.length()) : hash(key), caller) != null) {
            throw UserError.invalidSetting(
                    "a key of its own in " + place,
                    "that of an earlier entry",
                    "Give each caller its own, so that the record tells them apart.");
        }
    }

    private static String hash(String key) {
        return DigestUtils.sha256Hex(key);
    }
}
