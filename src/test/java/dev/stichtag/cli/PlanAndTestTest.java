package dev.stichtag.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.ProjectFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PlanAndTestTest {
    @TempDir
    Path folder;

    private void copy() throws IOException {
        PathUtils.copyDirectory(Path.of("examples/credit"), folder);
    }

    private void edit(String file, String old, String text) throws IOException {
        assertThat(folder.resolve(file)).content().contains(old);
        Files.writeString(
                folder.resolve(file), Files.readString(folder.resolve(file)).replace(old, text));
    }

    @Test
    void planNamesWhatIsAddedRebuiltRedefinedAndBroken() throws IOException {
        copy();
        edit(
                "features/account.yaml",
                "max(account.overdraft_limit)",
                "min(account.overdraft_limit)\n  highest_id: max(id)");
        edit("features/account.yaml", "bool_or(category = 'gambling')", "count(*)");
        edit("features/transfers.yaml", "net_30d", "net");
        edit("contracts/ledger/transfers.odcs.yaml", "numeric(18,2)", "numeric(20,2)");

        edit("contracts/ledger/rates.odcs.yaml", "numeric(12,4)", "numeric(14,4)");
        edit("contracts/ledger/rates.odcs.yaml", "1.0.0", "1.1.0");

        Commands.Run run = Commands.run("plan", folder, "--against", "examples/credit", "--json");

        assertThat(steps(run))
                .containsExactlyInAnyOrder(
                        "adds rates.eur",
                        "rebuilds account",
                        "adds account:highest_id",
                        "adds transfers:net",
                        "redefines account:overdraft_limit",
                        "redefines account:seconds_over_limit_30d",
                        "redefines account:limit_used",
                        "redefines account:defaulted",
                        "breaks transfers",
                        "breaks account:gambled_90d",
                        "breaks transfers:net_30d");
        assertThat(run.exitCode()).isEqualTo(1);
    }

    @Test
    void planNamesWhatTheSettingsChangeInBothDirections() throws IOException {
        copy();
        Files.writeString(folder.resolve("stichtag.yaml"), """
                indexes: {payees: {table: postings, text: [counterparty]}}
                tables:
                  transfers: {known_since: booked_at, archive: {by: booked_at, age: 1y}, retain: 400d}
                receipts: {retain: 400d}
                subjects: {holder: {table: accounts, erase: all}}
                """, StandardOpenOption.APPEND);

        assertThat(steps(Commands.run("plan", folder, "--against", "examples/credit", "--json")))
                .containsExactly(
                        "adds payees",
                        "adds holder",
                        "redefines transfers",
                        "redefines transfers",
                        "breaks transfers",
                        "breaks receipts");
        assertThat(steps(Commands.run("plan", "examples/credit", "--against", folder, "--json")))
                .containsExactly(
                        "adds transfers", "adds receipts", "redefines transfers", "breaks payees", "breaks holder");
    }

    @Test
    void planNamesARebuiltIndexAndADroppedColumn() throws IOException {
        PathUtils.copyDirectory(Path.of("examples/bank"), folder);
        edit("stichtag.yaml", "text: [memo, counterparty]", "text: [memo]");
        Files.writeString(
                folder.resolve("stichtag.yaml"), "tables: {customers: {drop: [name]}}\n", StandardOpenOption.APPEND);

        assertThat(steps(Commands.run("plan", folder, "--against", "examples/bank", "--json")))
                .containsExactly("rebuilds memos", "breaks customers.name");
    }

    private static List<String> steps(Commands.Run plan) {
        return plan.json().get("steps").items().stream()
                .map(step ->
                        step.get("effect").text() + " " + step.get("subject").text())
                .toList();
    }

    @Test
    void valueThatIsNotAsExpectedAndABadChangeAreNamedWithTheirLines() throws IOException {
        copy();
        new ProjectFolder(folder).with("tests/wrong.yaml", """
                changes:
                  - {at: 2026-03-01T00:00:00Z, table: transfers, insert: {id: 1, payer_id: 1, payee_id: 2, amount: 5, booked_at: 2026-03-01T00:00:00Z}}
                  - {at: 2026-03-02T00:00:00Z, table: transfers, delete: {id: 1}}
                expect:
                  - {view: transfers, entity: 1, as_of: 2026-03-01T12:00:00Z, values: {net_30d: -5}}
                  - {view: transfers, entity: 2, as_of: 2026-03-01T12:00:00Z, values: {net_30d: 5.001}}
                  - {view: transfers, entity: 2, as_of: 2026-03-02T00:00:00Z, values: {net_30d: 0, partner_90d: 0}}
                """).with("tests/bad.yaml", """
                changes:
                  - {at: 2026-03-01T00:00:00Z, table: accounts, insert: {id: 1}}
                  - {at: 2026-03-01T00:00:00Z, table: accounts, update: {id: 2, overdraft_limit: 1}}
                  - {at: yesterday, table: accounts, delete: {id: 1}}
                expect: [{view: account, entity: 1, as_of: 2026-03-01T12:00:00Z, values: {balance: 0}}]
                """);

        Commands.Run run = Commands.run("test", folder, "--json");

        assertThat(run.json().get("mistakes").items())
                .extracting(mistake ->
                        mistake.get("file").text() + ":" + mistake.get("line").text())
                .containsExactly(
                        "tests/bad.yaml:2",
                        "tests/bad.yaml:3",
                        "tests/bad.yaml:4",
                        "tests/wrong.yaml:6",
                        "tests/wrong.yaml:7");
        assertThat(run.out()).contains("transfers:net_30d is \\\"5.00\\\"", "partners_90d");
        assertThat(run.json().get("values").number()).isEqualTo(14);
        assertThat(run.exitCode()).isEqualTo(1);
    }
}
