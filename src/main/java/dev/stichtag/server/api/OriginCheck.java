package dev.stichtag.server.api;

import dev.stichtag.server.access.Access;
import dev.stichtag.value.UserError;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;

/**
 * Without authentication, any page in a browser on this computer could send requests here. The browser says where
 * they come from, unless the page has pointed its own name at 127.0.0.1, which the Host header then shows.
 * A program may name any host. No page can take the Accept-Language header off its requests.
 */
public final class OriginCheck {
    /** The system property by which {@code serve} passes on {@code --allow-unauthenticated}. */
    public static final String ANY_HOST = "stichtag.allow-unauthenticated";

    private final boolean anyHost = Boolean.getBoolean(ANY_HOST);

    void refuseOtherSites(HttpServerRequest request) {
        HostAndPort host = request.authority();
        boolean browser = request.getHeader("Accept-Language") != null || request.getHeader("Origin") != null;
        if (browser && !anyHost && host != null && !Access.isLoopback(host.host())) {
            throw UserError.forbidden(
                    "foreign_host",
                    "a request for localhost or 127.0.0.1, since the service has no authentication",
                    "one for " + UserError.quote(host.host()),
                    "Behind a proxy, set STICHTAG_API_KEYS or add --allow-unauthenticated.");
        }
        String site = request.getHeader("Sec-Fetch-Site");
        String origin = request.getHeader("Origin");
        boolean own = site != null
                ? site.equals("same-origin") || site.equals("none")
                : origin == null || origin.replaceFirst("^https?://", "").equalsIgnoreCase(request.getHeader("Host"));
        if (!own) {
            throw UserError.forbidden(
                    "cross_site",
                    "a request from a program or from the service's own pages",
                    "one from another site's page",
                    "Enter the address yourself.");
        }
    }
}
