package dev.stichtag.cli.scaffold;

import dev.stichtag.project.LossyColumns;
import dev.stichtag.project.PollSettings;
import dev.stichtag.project.Project;
import dev.stichtag.project.ProjectFiles;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.value.Words;
import java.util.List;

/** Holds a source's contracts against its database, and says beforehand what will not work. */
public final class SourceCheck {
    private final Source source;
    private final List<Contract> contracts;
    private final Mistakes mistakes;

    public SourceCheck(Project project, Source source, Mistakes mistakes) {
        this.source = source;
        this.mistakes = mistakes;
        contracts =
                project.catalog().tablesOf(source.name()).map(Table::contract).toList();
    }

    /** What the connector's settings lose of the contracts' columns. It needs no database. */
    public void ofSettings() {
        if (source.polling() == null) {
            contracts.forEach(contract -> LossyColumns.note(contract, source.wire(), mistakes));
        }
    }

    /** Whether the source's table may be that of a contract. */
    public boolean needs(String physicalName) {
        return physicalNames().stream().anyMatch(name -> Words.lower(name).endsWith(Words.lower(physicalName)));
    }

    private List<String> physicalNames() {
        return contracts.stream()
                .map(contract -> contract.heading().physicalName())
                .toList();
    }

    /** What keeps the source's log from being captured. */
    public void ofLog(String url, SourceSchema survey) {
        List<String> present = physicalNames().stream()
                .filter(name -> survey.table(name) != null)
                .toList();
        if (source.captured() && !present.isEmpty()) {
            SourceCatalog.missingForCapture(url, source.wire(), present)
                    .forEach(missing -> mistakes.add(
                            new FileLine(ProjectFiles.SETTINGS, 1), Words.printable(missing.what()), missing.fix()));
        }
    }

    public void against(SourceSchema survey) {
        for (Contract contract : contracts) {
            for (Difference difference : ContractComparison.withSource(contract, survey, source.wire())) {
                if (difference.breaking()) {
                    mistakes.note(
                            contract.heading().place(), difference.describe(), "Write a new version of the contract.");
                }
            }
            TableSchema shape = survey.table(contract.heading().physicalName());
            PollSettings polling = source.polling();
            if (shape != null && polling != null) {
                polled(contract, shape, polling);
            } else if (shape != null) {
                logged(contract, shape);
            }
        }
    }

    private void polled(Contract contract, TableSchema shape, PollSettings polling) {
        String column = polling.columnOf(contract.table());
        if (!polling.tracked() && !shape.hasTimestamp(column, source.wire().dialect())) {
            mistakes.add(
                    contract.heading().place(),
                    Words.printable(shape.physicalName()) + " has no timestamp " + Words.printable(column)
                            + " to be polled by, so no table of " + source.name() + " would get a watermark",
                    "Name its column under poll.columns in " + ProjectFiles.SETTINGS + ", or remove the contract.");
        }
    }

    private void logged(Contract contract, TableSchema shape) {
        FileLine place = contract.heading().place();
        String ancestor = shape.ancestorAmong(physicalNames());
        if (ancestor != null) {
            mistakes.add(
                    place,
                    Words.printable(shape.physicalName()) + " is a partition of " + Words.printable(ancestor)
                            + ". Each change arrives for one of the two, so the other would stay as its snapshot found it",
                    "Remove the partition's contract.");
            return;
        }
        List<String> key = contract.key().stream().map(Column::sourceName).toList();
        LogLosses.of(shape, key, source.wire().dialect())
                .forEach(loss -> mistakes.note(place, loss.what(), loss.fix()));
    }
}
