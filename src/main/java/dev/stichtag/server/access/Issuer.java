package dev.stichtag.server.access;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.server.access.IssuerSettings.Name;
import dev.stichtag.value.Words;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jose4j.jwa.AlgorithmConstraints;
import org.jose4j.jwt.JwtClaims;
import org.jose4j.jwt.NumericDate;
import org.jose4j.jwt.consumer.ErrorCodes;
import org.jose4j.jwt.consumer.InvalidJwtException;
import org.jose4j.jwt.consumer.JwtConsumerBuilder;
import org.jose4j.jwt.consumer.JwtContext;
import org.jose4j.keys.resolvers.JwksVerificationKeyResolver;
import org.jspecify.annotations.Nullable;

/** An OIDC issuer whose signed tokens the service accepts. The library's errors quote tokens, so none is passed on. */
final class Issuer {
    private static final int CLOCK_SKEW_SECONDS = 60;

    /** No shared-secret algorithm, with which a public key could sign. */
    private static final String[] ALGORITHMS = {
        "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"
    };

    private final String name;
    private final String audience;
    private final String rolesClaim;
    /** Null where the claim holds the rights themselves. */
    private final @Nullable Map<String, Rights> byClaim;

    private final Map<String, Rights> bySubject;
    private final SigningKeys keys;
    private final InstantSource clock;

    Issuer(IssuerSettings settings, InstantSource clock) {
        this.clock = clock;
        name = settings.required(Name.ISSUER);
        audience = settings.required(Name.AUDIENCE);
        rolesClaim = Objects.requireNonNullElse(settings.get(Name.ROLES_CLAIM), "roles");
        byClaim = settings.get(Name.ROLES) != null ? settings.grants(Name.ROLES) : null;
        bySubject = settings.grants(Name.SUBJECTS);
        keys = new SigningKeys(settings, clock);
    }

    String name() {
        return name;
    }

    /** Checks the token with the issuer that it names. May wait for that issuer's keys. */
    static Caller verify(String token, Map<String, Issuer> issuers) {
        JwtContext unverified;
        try {
            unverified = new JwtConsumerBuilder()
                    .setSkipAllValidators()
                    .setDisableRequireSignature()
                    .setSkipSignatureVerification()
                    .build()
                    .process(token);
        } catch (InvalidJwtException e) {
            throw Access.unauthenticated("a malformed token");
        }
        Issuer issuer =
                unverified.getJwtClaims().getClaimValue("iss") instanceof String claimed ? issuers.get(claimed) : null;
        if (issuer == null) {
            throw Access.unauthenticated("a token of an issuer that this service does not trust");
        }
        Object keyId = unverified.getJoseObjects().get(0).getObjectHeader("kid");
        return issuer.caller(issuer.claims(token, keyId == null ? null : keyId.toString()));
    }

    private JwtClaims claims(String token, @Nullable String keyId) {
        JwksVerificationKeyResolver resolver = new JwksVerificationKeyResolver(keys.forKeyId(keyId));
        resolver.setDisambiguateWithVerifySignature(true);
        try {
            return new JwtConsumerBuilder()
                    .setVerificationKeyResolver(resolver)
                    .setJwsAlgorithmConstraints(AlgorithmConstraints.ConstraintType.PERMIT, ALGORITHMS)
                    .setExpectedIssuer(name)
                    .setExpectedAudience(audience)
                    .setRequireSubject()
                    .setRequireExpirationTime()
                    .setEvaluationTime(NumericDate.fromMilliseconds(clock.millis()))
                    .setAllowedClockSkewInSeconds(CLOCK_SKEW_SECONDS)
                    .build()
                    .processToClaims(token);
        } catch (InvalidJwtException e) {
            throw Access.unauthenticated("a token " + fault(e));
        }
    }

    private static String fault(InvalidJwtException e) {
        if (e.hasExpired()) {
            return "that has expired";
        }
        if (e.hasErrorCode(ErrorCodes.NOT_YET_VALID)) {
            return "that is not valid yet";
        }
        if (e.hasErrorCode(ErrorCodes.AUDIENCE_INVALID) || e.hasErrorCode(ErrorCodes.AUDIENCE_MISSING)) {
            return "for another audience";
        }
        if (e.hasErrorCode(ErrorCodes.EXPIRATION_MISSING)
                || e.hasErrorCode(ErrorCodes.SUBJECT_MISSING)
                || e.hasErrorCode(ErrorCodes.MALFORMED_CLAIM)) {
            return "without a proper 'exp' and 'sub'";
        }
        return "that no key of its issuer has signed";
    }

    private Caller caller(JwtClaims claims) {
        String subject = claims.getClaimValueAsString("sub");
        Rights rights = bySubject.getOrDefault(subject, Rights.NONE);
        for (Object value : claimed(claims)) {
            String word = String.valueOf(value);
            rights = rights.and(
                    requireNonNullElse(byClaim == null ? Rights.named(word) : byClaim.get(word), Rights.NONE));
        }
        String shown = Stream.of("preferred_username", "email")
                .map(claims::getClaimValueAsString)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(subject);
        return new Caller(Words.printable(shown), name, Words.printable(subject), rights);
    }

    /** A claim's own name may hold dots, as a URL does. Otherwise they lead into objects. */
    private List<?> claimed(JwtClaims claims) {
        Object value = claims.getClaimValue(rolesClaim);
        if (value == null) {
            value = claims.getClaimsMap();
            for (String step : rolesClaim.split("\\.", -1)) {
                value = value instanceof Map<?, ?> object ? object.get(step) : null;
            }
        }
        if (value instanceof String text) {
            // Only scopes are words in one text. A group called "do not operate" grants nothing.
            return Set.of("scope", "scp").contains(rolesClaim) ? List.of(text.split(" ", -1)) : List.of(text);
        }
        return value instanceof List<?> values ? values : List.of();
    }
}
