package dev.stichtag.store;

import dev.stichtag.value.UserError;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.TrustOptions;
import io.vertx.pgclient.SslMode;
import io.vertx.sqlclient.SqlConnectOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.PGSimpleDataSource;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/**
 * How the certificate of the store or of a source is checked. Each client reads the same options differently, so all
 * are set from here.
 *
 * @param rootCertificate null for the authorities that Java trusts
 */
public record Tls(SslMode mode, @Nullable String rootCertificate) {

    public static Tls of(DatabaseUrl url) {
        SslMode mode = SslMode.of(url.options().getOrDefault("sslmode", "prefer"));
        String root = url.options().get("sslrootcert");
        if (root == null || mode == SslMode.DISABLE) {
            if (mode == SslMode.VERIFY_CA) {
                throw wrong("sslrootcert beside sslmode=verify-ca", "none");
            }
            return new Tls(mode, null);
        }
        if (root.equals("system")) {
            // Anybody can get a certificate from a public authority, so only the name proves anything.
            return new Tls(SslMode.VERIFY_FULL, null);
        }
        try (InputStream in = Files.newInputStream(Path.of(root))) {
            CertificateFactory.getInstance("X.509").generateCertificate(in);
        } catch (IOException | InvalidPathException | CertificateException e) {
            throw wrong(
                    "sslrootcert as a file of PEM certificates",
                    (e instanceof CertificateException ? "none in " : "nothing to read at ") + UserError.quote(root));
        }
        // Whoever names an authority means it to be checked.
        return new Tls(mode == SslMode.VERIFY_FULL ? mode : SslMode.VERIFY_CA, root);
    }

    public boolean usesJavaAuthorities() {
        return rootCertificate == null && mode == SslMode.VERIFY_FULL;
    }

    private static UserError wrong(String expected, String found) {
        return UserError.invalid("invalid_url", expected, found, "Correct the database's address.");
    }

    /** Says whom to trust. Whether to encrypt is an option of each kind of client, which its caller sets from {@link #mode}. */
    public void applyTo(SqlConnectOptions options) {
        options.setHostnameVerificationAlgorithm(mode == SslMode.VERIFY_FULL ? "HTTPS" : "");
        if (rootCertificate != null) {
            options.setPemTrustOptions(new PemTrustOptions().addCertPath(rootCertificate));
        } else if (usesJavaAuthorities()) {
            options.setTrustOptions(TrustOptions.wrap(javaAuthorities()));
        } else {
            options.setTrustAll(true);
        }
    }

    void applyTo(PGSimpleDataSource source) {
        source.setSslMode(mode.value);
        source.setSslRootCert(rootCertificate);
        if (usesJavaAuthorities()) {
            source.setSslfactory(DefaultJavaSSLFactory.class.getName());
        }
    }

    private static TrustManagerFactory javaAuthorities() {
        try {
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init((KeyStore) null);
            return trust;
        } catch (GeneralSecurityException e) {
            throw wrong("a trust store that Java can read", UserError.quote(String.valueOf(e.getMessage())));
        }
    }
}
