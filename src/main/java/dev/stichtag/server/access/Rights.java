package dev.stichtag.server.access;

import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a key or a token is granted.
 *
 * @param views those whose features it may read without the role {@code read}
 * @param tables those whose rows it may read without that role
 */
public record Rights(Set<Role> roles, Set<String> views, Set<String> tables) {
    public static final Rights NONE = new Rights(Set.of(), Set.of(), Set.of());

    private static final Pattern DATA = Pattern.compile("(?i)(view|table)/\\s*(\\S.{0,199})");

    public static Rights of(Role... roles) {
        return new Rights(EnumSet.copyOf(List.of(roles)), Set.of(), Set.of());
    }

    /** Reads {@code read+ingest} or {@code view/card+table/rates}. The error does not quote the text, where a misplaced key may stand. */
    static Rights parse(String text, String place) {
        Rights rights = NONE;
        for (String word : text.split("\\+", -1)) {
            Rights one = named(word.contains("/") ? word.strip() : Words.lower(word.strip()));
            if (one == null) {
                throw UserError.invalidSetting(
                        "roles joined by + in " + place,
                        "a word that is no role",
                        Spelling.suggest(
                                word.strip(),
                                Stream.concat(
                                                Stream.of(Role.values()).map(Words::of),
                                                Stream.of("view/NAME", "table/NAME"))
                                        .toList()));
            }
            rights = rights.and(one);
        }
        if (rights.namesData() && rights.include(Role.READ)) {
            throw UserError.invalidSetting(
                    "views and tables in place of the role read in " + place,
                    "them beside a role that reads everything",
                    "Remove the role to limit the caller.");
        }
        return rights;
    }

    /** What one word grants, or null if it is none of ours. */
    static @Nullable Rights named(String word) {
        Matcher data = DATA.matcher(word);
        if (data.matches()) {
            Set<String> name = Set.of(data.group(2));
            return data.group(1).equalsIgnoreCase("view")
                    ? new Rights(Set.of(), name, Set.of())
                    : new Rights(Set.of(), Set.of(), name);
        }
        return Stream.of(Role.values())
                .filter(role -> Words.of(role).equals(word))
                .findFirst()
                .map(Rights::of)
                .orElse(null);
    }

    Rights and(Rights other) {
        return new Rights(union(roles, other.roles), union(views, other.views), union(tables, other.tables));
    }

    private static <T extends Comparable<T>> Set<T> union(Set<T> some, Set<T> others) {
        return Stream.concat(some.stream(), others.stream()).collect(Collectors.toCollection(TreeSet::new));
    }

    public boolean include(Role role) {
        for (Role own : roles) {
            if (own.includes(role)) {
                return true;
            }
        }
        return false;
    }

    public boolean namesData() {
        return !views.isEmpty() || !tables.isEmpty();
    }

    /** Its roles with those that they include, and its views and tables. */
    public List<String> words() {
        List<String> words = new ArrayList<>();
        for (Role role : Role.values()) {
            if (include(role)) {
                words.add(Words.of(role));
            }
        }
        views.forEach(view -> words.add("view/" + view));
        tables.forEach(table -> words.add("table/" + table));
        return words;
    }
}
