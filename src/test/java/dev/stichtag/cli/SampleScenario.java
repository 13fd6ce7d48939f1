package dev.stichtag.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.Commands.Run;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.ProjectFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The steps that {@code stichtag init} prints for its sample. */
public abstract class SampleScenario extends HttpScenario {
    @Test
    void sampleGivesATrainingSetAndWaitEndsAtItsWatermark() {
        assertThat(Commands.run("init", folder()).exitCode()).isZero();
        serve(new ProjectFolder(folder()));
        Path set = folder().resolve("set.csv");

        assertThat(run("wait").out()).startsWith("Ready.");
        assertThat(run("replay", folder().resolve("sample/changes.jsonl")).out())
                .contains("4 applied");
        run("watermark", "bank");
        run("training-set", folder().resolve("sample/labels.csv"), "--features", "account:balance", "-o", set);

        assertThat(set).content().contains(",0,100.00,\r\n", ",0,125.50,\r\n", ",1,25.50,\r\n");
        assertThat(run("wait", "--through", "2025-03-04T09:00:00Z").exitCode()).isZero();
        Run inVain = run("wait", "--through", "2025-03-04T09:00:00.000001Z", "--timeout", 0);
        assertThat(inVain.exitCode()).isEqualTo(1);
        assertThat(inVain.err()).contains("payments: watermark 2025-03-04T09:00:00Z");
        assertThat(run("wait", "--source", "bnak").err()).contains("bank");
    }

    @Test
    void fileThatIsNoDumpIsRefusedAndStaysOutOfTheQuarantine() throws IOException {
        Commands.run("init", folder());
        serve(new ProjectFolder(folder()));
        Path array = Files.writeString(folder().resolve("array.json"), "[\n  {\n    \"op\": \"c\"\n  }\n]\n");

        for (Path file : List.of(array, folder().resolve("sample/labels.csv"))) {
            assertThat(run("replay", file).err()).contains("a JSON object on each line of " + file);
        }
        assertThat(run("quarantine").out()).startsWith("No entries.");
    }
}
