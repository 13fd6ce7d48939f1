package dev.stichtag.server.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.value.Fields;
import dev.stichtag.value.UserError;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jose4j.jwk.PublicJsonWebKey;
import org.jose4j.jwk.RsaJwkGenerator;
import org.jose4j.jws.JsonWebSignature;
import org.jose4j.keys.HmacKey;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokenTest {
    @TempDir
    Path folder;

    private LocalIssuer issuer;
    private Instant now = Instant.now();

    @BeforeEach
    void startIssuer() throws IOException {
        issuer = new LocalIssuer();
    }

    @AfterEach
    void stopIssuer() {
        issuer.close();
    }

    /** @param settings pairs of a variable's end and its value */
    private Access access(String... settings) {
        Map<String, String> environment = new HashMap<>(issuer.settings());
        for (int i = 0; i < settings.length; i += 2) {
            environment.put("STICHTAG_OIDC_" + settings[i], settings[i + 1]);
        }
        return new Access(environment, () -> now);
    }

    private static String refusal(Access access, String token) {
        try {
            return "accepted " + access.withToken(token);
        } catch (UserError e) {
            return e.code() + ": " + e.found();
        }
    }

    private static String encode(String json) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(json.getBytes(StandardCharsets.UTF_8));
    }

    @Test
    void tokenNamesItsCallerAndTheIssuerIsAskedOnceAndOnlyThen() throws Exception {
        issuer.key = RsaJwkGenerator.generateJwk(2048);
        Access access = access();
        assertThat(issuer.fetches).hasValue(0);

        assertThat(access.withToken(issuer.token(Fields.of("roles", List.of("read", "admin"))
                        .and("preferred_username", "analyst\n1")
                        .and("aud", List.of("other", "stichtag")))))
                .isEqualTo(new Caller("analyst?1", issuer.url(), "u-17", Rights.of(Role.READ)));
        assertThat(access.withToken(issuer.token(Map.of())).rights().roles()).isEmpty();
        assertThat(issuer.fetches).hasValue(1);
    }

    @Test
    void tokenCanBeLimitedToViewsAndTables() {
        String token = issuer.token(Fields.of("roles", List.of("scorers", "view/account")));

        assertThat(access().withToken(token).rights().words()).containsExactly("view/account");
        assertThat(access("ROLES", "scorers=view/card+table/rates")
                        .withToken(token)
                        .rights()
                        .words())
                .containsExactly("view/card", "table/rates");
    }

    @Test
    void rolesComeFromTheNamedClaimAndFromTheSubject() {
        String token = issuer.token(Fields.of("roles", List.of("operate"))
                .and("realm_access", Map.of("roles", List.of("ingest")))
                .and("https://bank.example/groups", List.of("Data Science", "operate"))
                .and("team", "do not operate")
                .and("scope", "openid read"));

        assertThat(access("ROLES_CLAIM", "realm_access.roles")
                        .withToken(token)
                        .rights()
                        .roles())
                .containsExactly(Role.INGEST);
        assertThat(access("ROLES_CLAIM", "scope").withToken(token).rights().roles())
                .containsExactly(Role.READ);
        assertThat(access("ROLES_CLAIM", "team").withToken(token).rights().roles())
                .isEmpty();
        assertThat(access(
                                "ROLES_CLAIM",
                                "https://bank.example/groups",
                                "ROLES",
                                "Data Science = Read, x=operate",
                                "SUBJECTS",
                                "u-17=ingest,u-1=operate")
                        .withToken(token)
                        .rights()
                        .roles())
                .containsExactly(Role.READ, Role.INGEST);
    }

    @Test
    void wrongTokenIsRefusedWithItsCause() throws Exception {
        Access access = access();
        String[] good = issuer.token(Map.of()).split("\\.");
        String[] better = issuer.token(Fields.of("roles", "operate")).split("\\.");
        PublicJsonWebKey stranger = LocalIssuer.newKey();
        stranger.setKeyId(issuer.key.getKeyId());
        JsonWebSignature withPublicKey = new JsonWebSignature();
        withPublicKey.setEncodedPayload(better[1]);
        withPublicKey.setAlgorithmHeaderValue("HS256");
        withPublicKey.setKey(new HmacKey(issuer.key.getPublicKey().getEncoded()));
        long seconds = now.getEpochSecond();

        Map.ofEntries(
                        Map.entry(issuer.token(Fields.of("exp", seconds - 61)), "expired"),
                        Map.entry(issuer.token(Fields.of("nbf", seconds + 61)), "not valid yet"),
                        Map.entry(issuer.token(Fields.of("exp", null)), "'exp'"),
                        Map.entry(issuer.token(Fields.of("exp", "never")), "'exp'"),
                        Map.entry(issuer.token(Fields.of("sub", null)), "'sub'"),
                        Map.entry(issuer.token(Fields.of("aud", "other")), "another audience"),
                        Map.entry(issuer.token(Fields.of("aud", null)), "another audience"),
                        Map.entry(issuer.token(Fields.of("iss", issuer.url() + "/")), "does not trust"),
                        Map.entry(issuer.token(Fields.of("iss", 7)), "does not trust"),
                        Map.entry(issuer.token(Map.of(), stranger), "no key of its issuer"),
                        Map.entry(good[0] + "." + better[1] + "." + good[2], "no key of its issuer"),
                        Map.entry(withPublicKey.getCompactSerialization(), "no key of its issuer"),
                        Map.entry(encode("{\"alg\":\"none\"}") + "." + better[1] + ".", "does not know"),
                        Map.entry(encode("{\"alg\":\"none\"}") + "." + better[1] + ".AA", "no key of its issuer"),
                        Map.entry(encode("{\"alg\":7,\"kid\":[]}") + "." + better[1] + ".AA", "malformed"),
                        Map.entry(good[0] + "." + encode("[".repeat(9000)) + ".AA", "malformed"),
                        Map.entry("a.b.c", "malformed"))
                .forEach((token, cause) -> assertThat(refusal(access, token))
                        .startsWith("unauthenticated")
                        .contains(cause));
        assertThat(refusal(access, issuer.token(Fields.of("exp", seconds - 59))))
                .startsWith("accepted");
    }

    @Test
    void newKeyIsFetchedAfterAPauseAndAWithdrawnOneStopsWorking() {
        Access access = access();
        String old = issuer.token(Map.of());
        access.withToken(old);
        issuer.key = LocalIssuer.newKey();

        assertThat(refusal(access, issuer.token(Map.of()))).contains("no key of its issuer");
        assertThat(issuer.fetches).hasValue(1);
        now = now.plus(SigningKeys.PAUSE);
        String second = issuer.token(Map.of());
        assertThat(refusal(access, second)).startsWith("accepted");
        assertThat(refusal(access, old)).contains("no key of its issuer");

        issuer.key = LocalIssuer.newKey();
        now = now.plus(SigningKeys.FRESH);
        assertThat(refusal(access, second)).contains("no key of its issuer");
    }

    @Test
    void knownKeysOutlastTheIssuersOutageByADay() {
        Access access = access();
        String token = issuer.token(Map.of());
        access.withToken(token);
        issuer.down = true;

        now = now.plus(SigningKeys.USABLE).minusSeconds(1);
        assertThat(refusal(access, token)).startsWith("accepted");
        now = now.plusSeconds(1);
        assertThat(refusal(access, token)).startsWith("issuer_unavailable");
        issuer.down = false;
        now = now.plus(SigningKeys.PAUSE);
        assertThat(refusal(access, token)).startsWith("accepted");
    }

    @Test
    void clusterIsASecondIssuerWhoseKeysNeedItsAuthorityAndAToken() throws Exception {
        SelfSigned authority = SelfSigned.make(folder, "cluster");
        try (LocalIssuer cluster = new LocalIssuer(authority.server())) {
            cluster.requiredBearer = "the-pods-token";
            String account = "system:serviceaccount:bank:changes";
            Map<String, String> environment = new HashMap<>(issuer.settings());
            environment.putAll(Map.of(
                    "STICHTAG_OIDC_CLUSTER_ISSUER",
                    "kubernetes/serviceaccount",
                    "STICHTAG_OIDC_CLUSTER_AUDIENCE",
                    "stichtag",
                    "STICHTAG_OIDC_CLUSTER_SUBJECTS",
                    account + "=ingest",
                    "STICHTAG_OIDC_CLUSTER_JWKS",
                    cluster.url() + "/keys",
                    "STICHTAG_OIDC_CLUSTER_TOKEN_FILE",
                    Files.writeString(folder.resolve("token"), "the-pods-token\n")
                            .toString()));
            Fields claims = Fields.of("iss", "kubernetes/serviceaccount").and("sub", account);
            assertThat(refusal(new Access(environment, () -> now), cluster.token(claims)))
                    .startsWith("issuer_unavailable");

            environment.put(
                    "STICHTAG_OIDC_CLUSTER_CA_FILE", authority.certificate().toString());
            Access access = new Access(environment, () -> now);

            assertThat(access.withToken(cluster.token(claims)).rights().roles()).containsExactly(Role.INGEST);
            assertThat(refusal(access, issuer.token(claims))).contains("no key of its issuer");
            assertThat(access.withToken(issuer.token(Fields.of("sub", account)))
                            .rights()
                            .roles())
                    .isEmpty();
        }
    }

    @Test
    void keysInAFileNeedNoIssuerThatAnswers() throws IOException {
        issuer.down = true;
        Access access = access(
                "JWKS",
                Files.writeString(folder.resolve("keys"), issuer.keySet()).toString());

        assertThat(refusal(access, issuer.token(Map.of()))).startsWith("accepted");
    }

    @Test
    void wrongSettingIsRefusedByName() throws IOException {
        String empty = Files.writeString(folder.resolve("empty"), "").toString();
        Map.of(
                        List.of("AUDIENCE", " "), "STICHTAG_OIDC_AUDIENCE beside STICHTAG_OIDC_ISSUER",
                        List.of("AUDIENZE", "x"), "Did you mean 'STICHTAG_OIDC_AUDIENCE'?",
                        List.of("ISSUER", "http://login.invalid"), "STICHTAG_OIDC_ISSUER as an https:// address",
                        List.of("ROLES", "analysts"), "name=roles in STICHTAG_OIDC_ROLES",
                        List.of("SUBJECTS", "a=reed"), "Did you mean 'read'?",
                        List.of("JWKS", empty), "Key Set at STICHTAG_OIDC_JWKS",
                        List.of("CA_FILE", empty), "PEM certificates in STICHTAG_OIDC_CA_FILE",
                        List.of("B_ISSUER", issuer.url(), "B_AUDIENCE", "b"), "each issuer once")
                .forEach((settings, message) -> assertThatThrownBy(() -> access(settings.toArray(String[]::new)))
                        .hasMessageContaining(message));
    }
}
