package dev.stichtag.project;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.Commands;
import dev.stichtag.feature.engine.TypeChecker;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each case makes one edit to the example bank, and expects one mistake with its file, line and suggestion. */
class ProjectMistakesTest {
    private static final String PAYMENTS = "contracts/bank/payments.odcs.yaml";
    private static Store postgres;

    @TempDir
    Path folder;

    private ProjectFolder project;

    @BeforeAll
    static void connect() {
        postgres = Store.connect(Stores.VERTX, DatabaseUrl.parse(Stores.migrated(), "the test's store"));
    }

    @AfterAll
    static void disconnect() {
        postgres.close();
    }

    @BeforeEach
    void copyBank() {
        project = ProjectFolder.bank(folder.resolve("bank"));
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            kind: postgres | kind: postgress | 3 | 'kind' cannot be 'postgress'. Did you mean 'postgres'?
            kind: postgres | kind: postgres¶    kind: mysql | 4 | 'kind' is set twice. Remove it here or in line 3.
            kind: postgres | kind: postgres¶    ulr: x | 4 | Unknown key 'ulr'.
            kind: postgres | kind: postgres¶    url: ${NOT_SET} | 4 | NOT_SET is not set. Set it
            prefix: bank | prefix: my bank | 4 | cannot start a Kafka topic's name. Use the connector's topic.prefix.
            mode: string | mode: strng | 5 | Did you mean 'string'?
            decimal.handling | decimal.handing | 5 | Did you mean 'decimal.handling.mode'?
            `    kind` | `\tkind` | 3 | Indent with spaces
            """)
    void mistakeInTheSettingsIsPlaced(String from, String to, int line, String says) throws IOException {
        assertEditIsRefused("stichtag.yaml", from, to, line, says);
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            v3.1.0 | v2.2.2 | 1 | Only version 3 of the standard is read
            version: 1.0.0 | version: first | 4 | Write it like 1.0.0.
            status: active | since: 2026-01-01 | 5 | Write it as 'customProperties: [{property: since
            status: active | customProperties: [{property: since, value: Monday}] | 5 | 'since' is not an instant
            physicalName: public.payments | description: none | 7 | Add 'physicalName: public.payments'.
            primaryKey: true | primaryKey: false | 7 | has no key. Put 'primaryKey: true'
            primaryKeyPosition | primaryKeyPositon | 14 | Did you mean 'primaryKeyPosition'?
            required: true | required: maybe | 15 | 'required' must be true or false
            logicalType: number | logicalType: numbr | 24 | Did you mean 'number'?
            name: memo | name: Status | 31 | The column Status is declared twice
            name: memo | name: memo¶        renamedFrom: note | 32 | Write it as 'customProperties: [{property: renamedFrom
            name: memo | name: memo¶        customProperties: [{property: renamed_from, value: note}] | 32 | Did you mean 'renamedFrom'?
            name: memo | name: memo¶        logicalTypeOptions: {maxLenght: 3} | 32 | Did you mean 'maxLength'?
            name: memo | name: memo¶        logicalTypeOptions: {pattern: '[a'} | 32 | not a regular expression
            name: amount | name: amount¶        logicalTypeOptions: {minimum: '1,50'} | 24 | Give a value of amount's type
            """)
    void mistakeInAContractIsPlaced(String from, String to, int line, String says) throws IOException {
        assertEditIsRefused(PAYMENTS, from, to, line, says);
    }

    @ParameterizedTest(name = "{2}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            1.0.0 | name: memo | name: memo | 7 | is also in contracts/bank/payments.odcs.yaml:7. Raise the 'version'
            2.0.0 | name: id | name: number | 7 | The key differs from that of version 1.0.0
            2.0.0 | name: memo | name: note¶        customProperties: [{property: renamedFrom, value: memmo}] | 32 | Did you mean 'memo'?
            2.0.0 | name: memo | name: memo¶        customProperties: [{property: convert, value: {values: {a: b}}}] | 32 | Add the custom property 'since'
            2.0.0 | name: memo | name: memo¶        customProperties: [{property: convert, value: {multiply: 2}}] | 32 | an older column of numbers
            """)
    void mistakeInANextVersionIsPlaced(String version, String from, String to, int line, String says)
            throws IOException {
        String next = "contracts/bank/payments_2.odcs.yaml";
        project.with(next, Files.readString(project.path().resolve(PAYMENTS)).replace("1.0.0", version));

        assertEditIsRefused(next, from, to, line, says);
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            table: payments | table: payment | 1 | Did you mean 'payments'?
            entity: account_id | entity: acount_id | 2 | Did you mean 'account_id'?
            late: revise | late: revize | 4 | Did you mean 'revise'?
            volume_24h: | 24h volume: | 6 | cannot name a feature
            time: booked_at | time: memo | 8 | cannot place a row in time. Use one of: booked_at.
            time: booked_at | description: none | 9 | Add 'time:'
            sliding: 24h | slidng: 24h | 9 | Did you mean 'sliding'?
            sliding: 24h | sliding: 24 | 9 | 24h
            sliding: 24h | sliding: 24h¶    tumbling: 1d | 9 | Keep either 'sliding' or 'tumbling'.
            sliding: 24h | sliding: | 9 | 'sliding' has no value. Give it one
            grace: 5m | where: | 3 | 'where' has no value
            tumbling: 1d | tumbling: 7h | 13 | do not fit a calendar
            Europe/Berlin | Europe/Berln | 14 | Did you mean 'Europe/Berlin'?
            before.status = 'settled' | op = 'update' | 18 | 'u' for an update
            """)
    void mistakeInAViewIsPlaced(String from, String to, int line, String says) throws IOException {
        assertEditIsRefused("features/account_activity.yaml", from, to, line, says);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            sum(amont) | Did you mean 'amount'?
            summ(amount) | Did you mean 'sum'?
            amount | This value needs an aggregate
            sum(amount) / count(*) | An aggregate must be the whole 'value'
            sum(amount | A bracket is not closed
            sum(distinct amount) | Only count takes distinct
            percentile(amount, 95) | a fraction from 0 to 1
            sum(memo) | sum needs numbers
            sum(amount + memo) | PostgreSQL refuses this
            sum(extract(hour from booked_at::date)) | not supported for type date
            count(status = "settled") | Text goes in single quotes.
            sum(before.amount) | Add 'over: changes'
            count(superseded) | Add 'deletes: supersede'
            sum((select 1)) | select cannot be used
            max(now() - booked_at) | now cannot be used
            max(current_date) | current_date cannot be used
            sum(random()) | random cannot be used
            count(booked_at > 'yesterday') | The expression reads the clock
            max(version()) | The function 'version' cannot be used
            max(pg_catalog.lower(memo)) | cannot stand before a column
            max(memo::regclass) | Unknown type 'regclass'
            sum(amount); sum(id) | no comment or semicolon
            sum(amount) -- in euros | no comment or semicolon
            """)
    void expressionIsRefused(String value, String says) {
        project.view(
                "probe", "table: payments\nentity: account_id\nfeatures:\n  probe:\n    value: " + Json.write(value));

        assertThat(check().errors())
                .singleElement()
                .asString()
                .startsWith("features/probe.yaml:5: ")
                .contains(says);
    }

    @Test
    void exampleHasNoMistakeAndNoNote() {
        Mistakes mistakes = check();

        assertThat(mistakes.errors()).isEmpty();
        assertThat(mistakes.notes()).isEmpty();
    }

    @Test
    void filesOfWindowsEditorsMeanTheSame() throws IOException {
        String fingerprint =
                project.load().catalog().table("payments").contract().fingerprint();
        Path file = project.path().resolve(PAYMENTS);
        String text = "\uFEFF" + Files.readString(file).replace("\n", "\r\n");

        for (Charset charset : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE)) {
            Files.writeString(file, text, charset);
            assertThat(project.load().catalog().table("payments").contract().fingerprint())
                    .isEqualTo(fingerprint);
        }
    }

    @Test
    void noBreakSpacesOfAWebPageAreSpacesExceptBetweenQuotes() {
        project.view("pasted", "table:~payments\nentity:~id\nfeatures:\n~~paid:~memo~=~'a~b'".replace('~', '\u00a0'));

        Feature paid = project.load().catalog().views().get("pasted").features().get("paid");

        assertThat(paid.value().argument().sql()).contains("'a\u00a0b'");
    }

    @Test
    void checkReportsTheMistakesOfAllFilesAtOnce() {
        project.source("topic: x")
                .view("a", "table: payments\nentity: acount_id\nfeatures: {n: count(*)}")
                .view("b", "")
                .with("features/c.txt", "");

        Commands.Run run = Commands.run("check", project.path(), "--json");

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.json().get("mistakes").items())
                .extracting(mistake -> mistake.get("file") + ":" + mistake.get("line"))
                .containsExactly("features/a.yaml:2", "features/b.yaml:1", "stichtag.yaml:6");
        assertThat(run.json().get("notes").items())
                .extracting(note -> note.get("file").text())
                .containsExactly("features/c.txt");
    }

    @Test
    void folderWithoutAProjectIsNamed() {
        Commands.Run run = Commands.run("check", folder);

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).contains("There is no stichtag.yaml in " + folder, "--project");
    }

    /** @param to in which ¶ stands for a line break */
    private void assertEditIsRefused(String file, String from, String to, int line, String says) throws IOException {
        String text = Files.readString(project.path().resolve(file));
        project.with(file, text.replaceFirst(Pattern.quote(from), Matcher.quoteReplacement(to.replace('¶', '\n'))));

        assertThat(check().errors())
                .singleElement()
                .asString()
                .startsWith(file + ":" + line + ": ")
                .contains(says);
    }

    private Mistakes check() {
        Mistakes mistakes = new Mistakes();
        new TypeChecker(postgres, mistakes)
                .check(Project.read(project.path(), Map.of(), mistakes).catalog());
        return mistakes;
    }
}
