package dev.stichtag.server.access;

import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The keys and issuers that the environment sets up. */
public final class Access {
    private static final String METRICS = "STICHTAG_METRICS";
    private static final Pattern SIGNED_TOKEN = Pattern.compile("[\\w-]++\\.[\\w-]++\\.[\\w-]++");
    private static final Pattern LOOPBACK = Pattern.compile("(?i)localhost\\.?|127(\\.\\d{1,3}){3}|\\[(::1|(0:){7}1)]");

    private final ApiKeys keys;
    private final Map<String, Issuer> issuers = new TreeMap<>();
    private final boolean metricsOpen;

    /** @throws UserError if a setting is wrong */
    public Access(Map<String, String> environment, InstantSource clock) {
        String file = environment.getOrDefault(ApiKeys.FILE_VARIABLE, "").strip();
        keys = new ApiKeys(environment.getOrDefault(ApiKeys.VARIABLE, ""), file.isEmpty() ? null : Path.of(file));
        for (IssuerSettings settings : IssuerSettings.all(environment)) {
            Issuer issuer = new Issuer(settings, clock);
            if (issuers.put(issuer.name(), issuer) != null) {
                throw UserError.invalidSetting(
                        "each issuer once",
                        "one again in " + settings.variable(IssuerSettings.Name.ISSUER),
                        "Remove it.");
            }
        }
        String metrics = Words.lower(environment.getOrDefault(METRICS, "").strip());
        if (!List.of("", "open", "protected").contains(metrics)) {
            throw UserError.invalidSetting(METRICS + " as open or protected", UserError.quote(metrics), "Correct it.");
        }
        metricsOpen = metrics.equals("open");
    }

    public static Access fromEnvironment() {
        return new Access(System.getenv(), InstantSource.system());
    }

    /** Whether the host of a URL means this computer, whatever a name server says. */
    public static boolean isLoopback(String host) {
        return LOOPBACK.matcher(host).matches();
    }

    public static UserError unauthenticated(String found) {
        return new UserError(
                UserError.Kind.UNAUTHENTICATED,
                "unauthenticated",
                "an API key or an OIDC token",
                found,
                "Send a valid one as 'Authorization: Bearer …'. The commands take it from STICHTAG_TOKEN or --token-file.");
    }

    /** Whether callers must authenticate. */
    public boolean isSetUp() {
        return keys.isSetUp() || !issuers.isEmpty();
    }

    public boolean areMetricsOpen() {
        return metricsOpen;
    }

    /** The caller with this API key, or null. It never waits. */
    public @Nullable Caller withKey(String bearer) {
        return keys.find(bearer);
    }

    /** The caller with this token. Not for the event loop. */
    public Caller withToken(String bearer) {
        if (issuers.isEmpty() || !SIGNED_TOKEN.matcher(bearer).matches()) {
            throw unauthenticated("a key that this service does not know");
        }
        return Issuer.verify(bearer, issuers);
    }

    /** Takes up changes to the file of keys. Not for the event loop. */
    public void refresh() {
        keys.refresh();
    }

    @Override
    public String toString() {
        return isSetUp()
                ? "Callers authenticate with %d API key(s) and %d OIDC issuer(s)."
                        .formatted(keys.count(), issuers.size())
                : "There is no authentication.";
    }
}
