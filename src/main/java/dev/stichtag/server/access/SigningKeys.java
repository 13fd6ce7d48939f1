package dev.stichtag.server.access;

import dev.stichtag.server.access.IssuerSettings.Name;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jboss.logging.Logger;
import org.jose4j.jwk.JsonWebKey;
import org.jose4j.jwk.JsonWebKeySet;
import org.jose4j.lang.JoseException;
import org.jspecify.annotations.Nullable;

/** An issuer's public keys. They are fetched with the first token, so an issuer that is down delays no start. */
final class SigningKeys {
    /** Between two fetches, so that made-up key ids cannot flood the issuer. */
    static final Duration PAUSE = Duration.ofSeconds(10);

    static final Duration FRESH = Duration.ofMinutes(5);
    static final Duration USABLE = Duration.ofHours(24);

    private static final Logger LOG = Logger.getLogger(SigningKeys.class);
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final IssuerSettings settings;
    private final InstantSource clock;
    private final @Nullable SSLContext tls;
    private final ReentrantLock fetching = new ReentrantLock();
    private volatile Fetched fetched = new Fetched(List.of(), Instant.EPOCH);
    private Instant tried = Instant.EPOCH;
    private @Nullable HttpClient http;

    private record Fetched(List<JsonWebKey> keys, Instant at) {
        boolean has(@Nullable String keyId, Instant notBefore) {
            return at.isAfter(notBefore)
                    && (keyId == null || keys.stream().anyMatch(key -> keyId.equals(key.getKeyId())));
        }
    }

    SigningKeys(IssuerSettings settings, InstantSource clock) {
        this.settings = settings;
        this.clock = clock;
        String jwks = settings.get(Name.JWKS);
        if (jwks == null) {
            address(settings.required(Name.ISSUER), settings.variable(Name.ISSUER));
        } else if (jwks.contains("://")) {
            address(jwks, settings.variable(Name.JWKS));
        } else {
            fetched = new Fetched(parse(file(Name.JWKS)), clock.instant());
        }
        if (settings.get(Name.TOKEN_FILE) != null) {
            file(Name.TOKEN_FILE);
        }
        tls = settings.get(Name.CA_FILE) == null ? null : trusting(file(Name.CA_FILE));
    }

    /** May wait for the issuer. While one caller does, those whose key is known go on. */
    List<JsonWebKey> forKeyId(@Nullable String keyId) {
        Instant now = clock.instant();
        if (!fetched.has(keyId, now.minus(FRESH))) {
            if (!fetched.has(keyId, now.minus(USABLE))) {
                fetching.lock();
                refreshAndUnlock();
            } else if (fetching.tryLock()) {
                refreshAndUnlock();
            }
        }
        Fetched current = fetched;
        if (!current.has(null, now.minus(USABLE))) {
            throw UserError.unavailable(
                    "issuer_unavailable",
                    "the public keys of the token's issuer",
                    "that they cannot be fetched",
                    "Try again. The service's log has the cause.");
        }
        return current.keys;
    }

    private void refreshAndUnlock() {
        try {
            if (!clock.instant().isBefore(tried.plus(PAUSE))) {
                refresh();
                tried = clock.instant();
            }
        } finally {
            fetching.unlock();
        }
    }

    private void refresh() {
        try {
            String jwks = Objects.requireNonNullElseGet(settings.get(Name.JWKS), this::discover);
            boolean isFile = settings.get(Name.JWKS) != null && !jwks.contains("://");
            fetched = new Fetched(parse(isFile ? file(Name.JWKS) : get(jwks)), clock.instant());
        } catch (UserError e) {
            LOG.warnf("The keys of %s cannot be fetched. %s", settings.variable(Name.ISSUER), e.getMessage());
        }
    }

    private String discover() {
        String issuer = settings.required(Name.ISSUER);
        Map<String, @Nullable Object> document;
        try {
            document =
                    Json.object(Json.parse(get(issuer.replaceFirst("/$", "") + "/.well-known/openid-configuration")));
        } catch (Json.Malformed e) {
            document = null;
        }
        if (document == null || !(document.get("jwks_uri") instanceof String jwks)) {
            throw wrong("a discovery document with a jwks_uri", "something else");
        }
        if (!issuer.equals(document.get("issuer"))) {
            throw wrong(
                    "a discovery document for " + UserError.quote(issuer),
                    "one for " + UserError.quote(String.valueOf(document.get("issuer"))));
        }
        return jwks;
    }

    private List<JsonWebKey> parse(String text) {
        try {
            List<JsonWebKey> keys = new JsonWebKeySet(text).getJsonWebKeys();
            if (!keys.isEmpty()) {
                return keys;
            }
        } catch (JoseException | ClassCastException e) {
            LOG.debug("The key set is malformed", e);
        }
        throw wrong("a JSON Web Key Set at " + settings.variable(Name.JWKS), "no key");
    }

    private String get(String url) {
        HttpRequest.Builder request = HttpRequest.newBuilder(address(url, "the address of the issuer's keys"));
        if (settings.get(Name.TOKEN_FILE) != null) {
            request.header("Authorization", "Bearer " + file(Name.TOKEN_FILE).replaceAll("[^!-~]", ""));
        }
        if (http == null) {
            HttpClient.Builder builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
            http = (tls == null ? builder : builder.sslContext(tls)).build();
        }
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        CompletableFuture<HttpResponse<Void>> answer = http.sendAsync(
                request.build(),
                HttpResponse.BodyHandlers.ofByteArrayConsumer(
                        chunk -> chunk.filter(bytes -> body.size() <= SecretFile.MAX_BYTES)
                                .ifPresent(body::writeBytes)));
        String found;
        try {
            int status = answer.get(PATIENCE.toMillis(), TimeUnit.MILLISECONDS).statusCode();
            if (status == 200 && body.size() <= SecretFile.MAX_BYTES) {
                return body.toString(StandardCharsets.UTF_8);
            }
            found = status == 200 ? "more than 1 MB" : "the status " + status;
        } catch (ExecutionException e) {
            found = Words.printable(String.valueOf(e.getCause()));
        } catch (TimeoutException e) {
            found = "none in " + PATIENCE.toSeconds() + " seconds";
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            found = "none before the service stopped";
        }
        answer.cancel(true);
        throw wrong("an answer from " + Words.printable(url), found);
    }

    /** Whoever could alter the keys on their way could sign any token. */
    private static URI address(String url, String setting) {
        try {
            URI uri = URI.create(url);
            if (uri.getHost() != null
                    && uri.getUserInfo() == null
                    && uri.getPort() <= 65_535
                    && ("https".equals(uri.getScheme())
                            || ("http".equals(uri.getScheme()) && Access.isLoopback(uri.getHost())))) {
                return uri;
            }
        } catch (IllegalArgumentException e) {
            LOG.debug("The address is malformed", e);
        }
        throw UserError.invalidSetting(
                setting + " as an https:// address without a password",
                "something else",
                "Plain http:// is for this computer only.");
    }

    private SSLContext trusting(String pem) {
        try {
            KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            for (Certificate certificate : CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(pem.getBytes(StandardCharsets.UTF_8)))) {
                trusted.setCertificateEntry("authority " + trusted.size(), certificate);
            }
            if (trusted.size() > 0) {
                TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
                trust.init(trusted);
                SSLContext context = SSLContext.getInstance("TLS");
                context.init(null, trust.getTrustManagers(), null);
                return context;
            }
        } catch (GeneralSecurityException | IOException e) {
            LOG.debug("The certificates are malformed", e);
        }
        throw wrong("PEM certificates in " + settings.variable(Name.CA_FILE), "none");
    }

    private String file(Name name) {
        return SecretFile.read(Path.of(settings.required(name)), settings.variable(name));
    }

    private UserError wrong(String expected, String found) {
        return UserError.invalidSetting(expected, found, "Check the variables " + settings.prefix() + "*.");
    }
}
