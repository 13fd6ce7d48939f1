package dev.stichtag.authoring;

import dev.stichtag.change.WireSettings;
import dev.stichtag.contract.Contract;
import dev.stichtag.contract.Odcs;
import dev.stichtag.project.ProjectFiles;
import dev.stichtag.yaml.Mistakes;
import dev.stichtag.yaml.Yaml;
import java.nio.file.Path;
import java.util.Map;

/** A contract's file, read by itself and not as a part of a project. */
public record ContractFile(String name, String text, WireSettings wire) {
    /** @throws Mistakes.Found if it cannot be read */
    public static ContractFile read(Path file, WireSettings wire) {
        return new ContractFile(file.toString(), ProjectFiles.text(file), wire);
    }

    /**
     * Its contracts by table, each as the successor of the given one of its name.
     *
     * @throws Mistakes.Found if it has any
     */
    public Map<String, Contract> following(Map<String, Contract> earlier) {
        Mistakes mistakes = new Mistakes();
        Odcs odcs = new Odcs();
        Yaml yaml = Yaml.parse(name, text, mistakes);
        if (yaml != null) {
            odcs.read(yaml, "source", wire.dialect());
        }
        Map<String, Contract> contracts = odcs.following(earlier);
        mistakes.throwIfAny();
        return contracts;
    }
}
