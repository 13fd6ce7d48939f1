package dev.stichtag.streams;

import dev.stichtag.access.SelfSigned;
import dev.stichtag.store.LoopbackPorts;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;

/** A broker's further listener with TLS and SCRAM, under a certificate that is made for it. */
final class SecuredBroker {
    private static final String USER = "stichtag";

    /** With what a configuration library would take for an expression. */
    private static final String PASSWORD = "pa$$word-${of}-the,test";

    private static final String LOGIN = "org.apache.kafka.common.security.scram.ScramLoginModule required";

    private final String address = "127.0.0.1:" + LoopbackPorts.next();
    private final Path keyStore;

    SecuredBroker(Path folder) throws IOException, InterruptedException, GeneralSecurityException {
        keyStore = SelfSigned.make(folder, "broker").keyStore();
    }

    Map<String, String> brokerSettings() {
        return Map.of(
                "listeners",
                "SASL_SSL://" + address,
                "advertised.listeners",
                "SASL_SSL://" + address,
                "listener.security.protocol.map",
                "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
                "sasl.enabled.mechanisms",
                "SCRAM-SHA-512",
                "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config",
                LOGIN + ";",
                "ssl.keystore.location",
                keyStore.toString(),
                "ssl.keystore.type",
                "PKCS12",
                "ssl.keystore.password",
                SelfSigned.PASSWORD);
    }

    void addUser(String plainAddress) throws ExecutionException, InterruptedException {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", plainAddress))) {
            admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion(
                            USER, new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096), PASSWORD)))
                    .all()
                    .get();
        }
    }

    /** All that the service is told of Kafka. */
    Map<String, String> environment() {
        return Map.of(
                "KAFKA_BOOTSTRAP_SERVERS",
                address,
                "KAFKA_SECURITY_PROTOCOL",
                "SASL_SSL",
                "KAFKA_SASL_MECHANISM",
                "SCRAM-SHA-512",
                "KAFKA_SASL_JAAS_CONFIG",
                LOGIN + " username=\"" + USER + "\" password=\"" + PASSWORD + "\";",
                "KAFKA_SSL_TRUSTSTORE_LOCATION",
                keyStore.toString(),
                "KAFKA_SSL_TRUSTSTORE_TYPE",
                "PKCS12",
                "KAFKA_SSL_TRUSTSelfSigned.PASSWORD",
                SelfSigned.PASSWORD);
    }

    String password() {
        return PASSWORD;
    }
}
