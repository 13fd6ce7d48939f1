package dev.stichtag.ingest.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.project.Source;
import dev.stichtag.server.access.SelfSigned;
import dev.stichtag.store.DatabaseUrl;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("unit")
class ConnectorSetupTest {
    private final ProjectFolder project;

    ConnectorSetupTest(@TempDir Path folder) {
        project = ProjectFolder.bank(folder);
    }

    private Map<String, String> settings(String kind, String options) {
        Source source = project.with("stichtag.yaml", "sources:\n  bank: {topic_prefix: bank, kind: " + kind + "}")
                .load()
                .source("bank");
        DatabaseUrl url = DatabaseUrl.parse(
                kind + "://db/bank?" + options, "the url", source.wire().dialect());
        return ConnectorSetup.of(source, url, List.of(), false);
    }

    @Test
    void debeziumChecksTheAuthorityThatTheAddressNames() throws Exception {
        Path authority = SelfSigned.make(project.path(), "source").certificate();
        String named = "sslmode=require&sslrootcert=" + authority;

        assertThat(settings("postgres", named))
                .containsEntry("database.sslmode", "verify-ca")
                .containsEntry("database.sslrootcert", authority.toString());
        assertThat(settings("mysql", named)).containsEntry("database.ssl.mode", "verify_ca");
        assertThat(settings("postgres", "sslrootcert=system"))
                .containsEntry("database.sslmode", "verify-full")
                .containsEntry("database.sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory")
                .doesNotContainKey("database.sslrootcert");
        assertThat(settings("postgres", "")).containsEntry("database.sslmode", "prefer");
    }
}
