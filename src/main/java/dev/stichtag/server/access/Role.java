package dev.stichtag.server.access;

import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What a caller may do. */
public enum Role {
    /** The metrics, and no row. */
    MONITOR,
    READ,
    INGEST,
    OPERATE,
    /** Erasing, and lifting a hold. No other role includes it, since neither can be undone. */
    ERASE;

    /** An operator may not ingest, since pushes leave no record of who made them. */
    boolean includes(Role other) {
        return this == other
                || (this == OPERATE && other != INGEST && other != ERASE)
                || (this == READ && other == MONITOR);
    }

    /** Reads {@code read+ingest}. The error does not quote the text, where a misplaced key may stand. */
    static Set<Role> parse(String text, String place) {
        List<String> known = Stream.of(values()).map(Words::of).toList();
        Set<Role> roles = EnumSet.noneOf(Role.class);
        for (String word : text.split("\\+", -1)) {
            if (!known.contains(Words.lower(word.strip()))) {
                throw UserError.invalid(
                        "invalid_setting",
                        "roles joined by + in " + place,
                        "a word that is no role",
                        Spelling.suggest(word.strip(), known));
            }
            roles.add(Words.parse(Role.class, word.strip()));
        }
        return roles;
    }
}
