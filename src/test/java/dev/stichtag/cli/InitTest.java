package dev.stichtag.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.project.Source;
import dev.stichtag.store.DatabaseUrl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InitTest {
    private static String url;

    @TempDir
    Path folder;

    @BeforeAll
    static void createSource() {
        url = Stores.create();
        Stores.execute(url, """
                CREATE TABLE accounts (id int PRIMARY KEY, owner_id int, updated_at date);
                CREATE TABLE "2 fees" ("a,b" int PRIMARY KEY, "end" numeric(9,2), booked timestamp);
                CREATE TABLE payments (payment_id int PRIMARY KEY, account_id int, amount numeric(9,2), "Modified_At" timestamptz)""");
    }

    @Test
    void databaseBecomesAProjectWithAViewOnItsLedger() throws IOException {
        Commands.Run run = Commands.run("init", folder, "--source-url", url, "--kafka", "--json");

        assertThat(run.json().get("written").text())
                .contains("accounts.odcs.yaml", "debezium/", "features/payments.yaml");
        assertThat(folder.resolve("features/payments.yaml")).content().contains("[account_id]", "sum(\"amount\")");
        assertThat(source(Map.of()).url()).isNull();
        assertThat(source(Map.of("SOURCE_URL", url)).url()).isEqualTo(url);
    }

    @Test
    void pollingLeavesOutTablesWithoutATimeAndWritesNoPassword() throws IOException {
        Commands.Run run = Commands.run("init", folder, "--source-url", url, "--poll", "5s");

        assertThat(run.out()).contains("public.accounts is left out", "public.2 fees is left out");
        assertThat(source(Map.of()).polling().columnOf("payments")).isEqualTo("Modified_At");
        String password = DatabaseUrl.parse(url, "url").password();
        assertThat(source(Map.of()).url()).isEqualTo(url.replace(":" + password, ""));
        try (Stream<Path> files = Files.walk(folder)) {
            assertThat(files.filter(Files::isRegularFile))
                    .allSatisfy(file -> assertThat(file).content().doesNotContain(password));
        }
    }

    @Test
    void oddNamesGiveAProjectThatServes() {
        Commands.run("init", folder, "--source-url", url, "--poll", "1m", "--poll-column", "booked");

        try (TestPod pod = TestPod.start(new ProjectFolder(folder))) {
            assertThat(pod.value("first", 1, "total_end", null)).isEqualTo("0.00");
        }
    }

    @Test
    void nameWithACombiningMarkIsOneWordOfAnExpression() {
        Commands.run("init", folder);
        ProjectFolder project = new ProjectFolder(folder)
                .view("odd", "table: payments\nentity: id\nfeatures:\n  n: count(sta\u0308tus)");

        assertThatThrownBy(project::load).hasMessageContaining("Did you mean 'status'?");
    }

    @Test
    void nothingIsOverwritten() throws IOException {
        Files.writeString(folder.resolve(".gitignore"), "mine");
        assertThat(Commands.run("init", folder).out()).contains("kept  .gitignore");
        Files.writeString(folder.resolve("stichtag.yaml"), "mine too");

        Commands.Run again = Commands.run("init", folder, "--source-url", url);

        assertThat(again.exitCode()).isEqualTo(1);
        assertThat(again.err()).contains("stichtag contract init");
        assertThat(folder.resolve(".gitignore")).hasContent("mine");
        assertThat(folder.resolve("stichtag.yaml")).hasContent("mine too");
    }

    @Test
    void refusalLeavesTheFolderEmpty() {
        assertThat(Commands.run("init", folder, "--source-url", url, "--table", "accounts", "--poll", "1s")
                        .err())
                .contains("--poll-column");
        assertThat(Commands.run("init", url).err()).contains("Give it with --source-url");
        assertThat(Commands.run("init", folder, "--poll", "1s").exitCode()).isEqualTo(2);
        assertThat(folder).isEmptyDirectory();
    }

    private Source source(Map<String, String> environment) {
        return new ProjectFolder(folder)
                .load(environment)
                .sources()
                .values()
                .iterator()
                .next();
    }
}
