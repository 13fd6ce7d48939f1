package dev.stichtag.server.access;

import dev.stichtag.value.Actor;
import dev.stichtag.value.UserError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who sent a request.
 *
 * @param via {@code key}, a token's issuer, or {@code none} where the service has no authentication
 * @param subject of a token. Unlike a person's name, the issuer never gives it to another.
 */
public record Caller(String name, String via, @Nullable String subject, Rights rights) {
    public static final Caller ANONYMOUS = new Caller("anonymous", "none", null, Rights.of(Role.values()));

    /** @param roles of which one would do */
    public UserError lacks(List<String> roles) {
        return UserError.forbidden(
                "forbidden",
                "a caller with the role " + String.join(" or ", roles),
                UserError.quote(name) + " with " + (allowed().isEmpty() ? "no role" : String.join(", ", allowed())),
                "Use a key or token that has it.");
    }

    public boolean may(Role role) {
        return rights.include(role);
    }

    public List<String> allowed() {
        return rights.words();
    }

    public Actor actor() {
        return new Actor(name, via, subject);
    }
}
