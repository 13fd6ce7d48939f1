package dev.stichtag.harness;

import dev.stichtag.cli.demo.LocalService;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

public final class Jvms {
    private Jvms() {}

    /** The tests' own {@code java}, with the options for a quick start before these arguments. */
    public static ProcessBuilder java(String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(LocalService.QUICK_START.split(" ")));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }
}
