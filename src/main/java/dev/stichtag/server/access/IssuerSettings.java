package dev.stichtag.server.access;

import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The variables of one issuer: {@code STICHTAG_OIDC_ISSUER} and its like, or {@code STICHTAG_OIDC_<NAME>_ISSUER}. */
record IssuerSettings(String prefix, Map<IssuerSettings.Name, String> values) {
    private static final String PREFIX = "STICHTAG_OIDC_";
    private static final Pattern VARIABLE = Pattern.compile("(" + PREFIX + "(?:[A-Z0-9]+_)??)("
            + Stream.of(Name.values()).map(Name::name).collect(Collectors.joining("|")) + ")");

    enum Name {
        ISSUER,
        AUDIENCE,
        ROLES_CLAIM,
        ROLES,
        SUBJECTS,
        JWKS,
        CA_FILE,
        TOKEN_FILE
    }

    /** A misspelt variable is refused, since without it the wrong callers could get in. */
    static Collection<IssuerSettings> all(Map<String, String> environment) {
        Map<String, IssuerSettings> byPrefix = new TreeMap<>();
        environment.forEach((variable, value) -> {
            if (!variable.startsWith(PREFIX) || value.isBlank()) {
                return;
            }
            Matcher parts = VARIABLE.matcher(variable);
            if (!parts.matches()) {
                throw UserError.invalidSetting(
                        "a variable that OIDC takes",
                        UserError.quote(variable),
                        Spelling.suggest(
                                variable,
                                Stream.of(Name.values())
                                        .map(name -> PREFIX + name)
                                        .toList()));
            }
            byPrefix.computeIfAbsent(parts.group(1), prefix -> new IssuerSettings(prefix, new EnumMap<>(Name.class)))
                    .values
                    .put(Name.valueOf(parts.group(2)), value.strip());
        });
        return byPrefix.values();
    }

    String variable(Name name) {
        return prefix + name;
    }

    @Nullable
    String get(Name name) {
        return values.get(name);
    }

    String required(Name name) {
        String value = get(name);
        if (value == null) {
            throw UserError.invalidSetting(
                    variable(name) + " beside "
                            + variable(values.keySet().iterator().next()),
                    "none",
                    "Set both the issuer and the audience, or tokens for other services would get in.");
        }
        return value;
    }

    /** Reads {@code analysts=read, platform=ingest+operate}. A name may hold equals signs and spaces. */
    Map<String, Rights> grants(Name name) {
        Map<String, Rights> grants = new HashMap<>();
        for (String entry : values.getOrDefault(name, "").split("[,;\\r\\n]", -1)) {
            int equals = entry.lastIndexOf('=');
            if (equals > 0 && !entry.substring(0, equals).isBlank()) {
                grants.merge(
                        entry.substring(0, equals).strip(),
                        Rights.parse(entry.substring(equals + 1), variable(name)),
                        Rights::and);
            } else if (!entry.isBlank()) {
                throw UserError.invalidSetting(
                        "name=roles in " + variable(name),
                        UserError.quote(entry.strip()),
                        "Write it as in analysts=read,platform=ingest+operate.");
            }
        }
        return grants;
    }
}
