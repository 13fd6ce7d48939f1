package dev.stichtag.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** What holds for all commands. It finds them by itself, so that a new one is held to it too. */
class EveryCommandTest {
    private static final Set<String> PRINT_NO_DATA =
            Set.of("capture sidecar", "migrate", "demo", "serve", "completion", "help");
    private static final Pattern INTERNALS = Pattern.compile("\tat |Exception|\\bjava\\.|picocli|Quarkus|\\bnull\\b");
    private static final Pattern WORD = Pattern.compile("'([^']*)'|\"([^\"]*)\"|(\\S+)");

    /** Building it takes longer than most runs, and picocli resets it for each. */
    private static final CommandLine COMMANDS = Main.commandLine();

    @TempDir
    Path folder;

    static Stream<String> commands() {
        return below(COMMANDS).map(spec -> spec.qualifiedName().replaceFirst("stichtag ?", ""));
    }

    static Stream<String> leaves() {
        return commands().filter(name -> spec(name).subcommands().isEmpty());
    }

    private static Stream<CommandSpec> below(CommandLine command) {
        return Stream.concat(
                Stream.of(command.getCommandSpec()),
                command.getSubcommands().values().stream().flatMap(EveryCommandTest::below));
    }

    private static CommandSpec spec(String name) {
        CommandLine command = COMMANDS;
        for (String word : words(name)) {
            command = command.getSubcommands().get(word);
        }
        return command.getCommandSpec();
    }

    private static List<String> words(String line) {
        return WORD.matcher(line)
                .results()
                .map(word -> word.group(word.group(1) != null ? 1 : word.group(2) != null ? 2 : 3))
                .toList();
    }

    private static Commands.Run run(String name, String... more) {
        return Commands.runOn(
                COMMANDS, Stream.concat(words(name).stream(), Stream.of(more)).toArray());
    }

    @ParameterizedTest
    @MethodSource("commands")
    void helpHasExitCodesAndExamplesThatParse(String name) {
        Commands.Run help = run(name, "--help");

        assertThat(help.exitCode()).isZero();
        assertThat(help.out())
                .contains("Exit codes:")
                .isEqualTo(run("help " + name).out());
        assertThat(spec(name).args())
                .allSatisfy(argument -> assertThat(argument.description()).isNotEmpty());
        String footer = String.join("\n", spec(name).usageMessage().footer()).replace("%n", "\n");
        List<String> examples = Pattern.compile("stichtag ([^\n&|)>]+)")
                .matcher(footer.replace("\\\n", ""))
                .results()
                .map(example -> example.group(1))
                .toList();
        assertThat(examples).anyMatch(example -> example.startsWith(name));
        examples.forEach(example -> COMMANDS.parseArgs(words(example).toArray(String[]::new)));
        assertThat(help.out())
                .as("no example is wrapped")
                .contains(footer.replace("$$", "$").strip());
    }

    @ParameterizedTest
    @MethodSource("leaves")
    void commandIsInTheReferenceAndPrintsDataAsJson(String name) throws IOException {
        assertThat(Files.readString(Path.of("docs/reference/interfaces.md"))).contains("`" + name + "`");
        assertThat(spec(name).findOption("--json") == null).isEqualTo(PRINT_NO_DATA.contains(name));
    }

    @ParameterizedTest
    @MethodSource("commands")
    void unknownOptionIsWrongUsageInTwoLines(String name) {
        Commands.Run run = run(name, "--hepl=postgresql://reader:secret@db/core");

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.out()).isEmpty();
        assertThat(run.err())
                .hasLineCount(2)
                .contains((name + " --help").strip())
                .doesNotContain("secret");
    }

    /** Each argument in turn gets each wrong value. Nothing listens at the service's address, and no project is there. */
    @ParameterizedTest
    @MethodSource("leaves")
    void wrongValueGetsAMessageAndNoStackTrace(String name) throws IOException {
        Path junk = Files.write(folder.resolve("junk"), new byte[] {0x1f, (byte) 0x8b, 0, (byte) 0xff, '{'});
        CommandSpec spec = spec(name);
        Map<String, String> harmless = Map.of(
                "--url",
                "http://127.0.0.1:" + LoopbackPorts.next(),
                "--project",
                junk.toString(),
                "--port",
                "-1",
                "--timeout",
                "0");
        for (ArgSpec wrong : spec.args()) {
            if (wrong.arity().max() == 0) {
                continue;
            }
            for (String value : wrongValues(wrong, junk)) {
                List<String> arguments = new ArrayList<>();
                for (OptionSpec option : spec.options()) {
                    String given = option.equals(wrong)
                            ? value
                            : harmless.getOrDefault(option.longestName(), option.required() ? "x" : null);
                    if (given != null) {
                        arguments.add(option.longestName() + "=" + given);
                    }
                }
                spec.positionalParameters().stream()
                        .filter(each -> each.equals(wrong) || each.arity().min() > 0)
                        .forEach(each -> arguments.add(each.equals(wrong) ? value : junk.toString()));

                Commands.Run run = run(name, arguments.toArray(String[]::new));

                String told = name + " " + arguments + " printed " + run;
                assertThat(run.exitCode()).as(told).isIn(1, 2, 69);
                assertThat(run.err()).as(told).isNotBlank().doesNotContainPattern(INTERNALS);
            }
        }
    }

    private static List<String> wrongValues(ArgSpec argument, Path junk) {
        List<Class<?>> types = List.of(argument.auxiliaryTypes());
        if (types.contains(Path.class)) {
            // Nothing can be made below a file, so no command writes there.
            return List.of(junk.toString(), junk.resolve("below").toString(), "a\0b");
        }
        if (argument.paramLabel().equals("URL")) {
            return List.of("", "http://a_b", "http://127.0.0.1:99999");
        }
        return types.contains(Pattern.class) ? List.of("(") : List.of("", "-1(%s\n");
    }

    @Test
    void mistypedWordGetsASuggestionAndNoWordGetsTheHelp() {
        assertThat(run("stauts").err()).contains("Did you mean 'status'?");
        assertThat(run("status --jsn").err()).contains("Did you mean '--json'?");
        assertThat(run("status postgresql://reader:secret@db/core").err()).contains("reader:…@db");
        assertThat(run("")).isEqualTo(new Commands.Run(2, "", run("--help").out()));
    }

    @Test
    void bashCompletesCommandsAndOptions() throws IOException {
        Path script = Files.writeString(
                folder.resolve("completion"), run("completion").out());
        Process bash = new ProcessBuilder("bash", "-c", """
                        source "$0"
                        try() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"; _complete_stichtag; echo "${COMPREPLY[@]}"; }
                        try stichtag trai
                        try stichtag contract diff --allow
                        """, script.toString()).start();

        assertThat(new String(bash.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                .isEqualTo("training-set\n--allow-breaking\n");
    }
}
