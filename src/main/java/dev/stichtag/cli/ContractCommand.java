package dev.stichtag.cli;

import picocli.CommandLine.Command;

@Command(
        name = "contract",
        header = "Write contracts from a source, and compare versions.",
        footer = "%nExample:%n  stichtag contract diff --project bank",
        subcommands = {ContractInitCommand.class, ContractDiffCommand.class})
final class ContractCommand {}
