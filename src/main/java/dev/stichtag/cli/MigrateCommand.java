package dev.stichtag.cli;

import dev.stichtag.history.upgrade.HistoryUpgrade;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.value.UserError;
import io.vertx.core.Vertx;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "migrate",
        header = "Bring a store of an earlier release up to date, as serve does when it starts.",
        description = {
            "Stop all pods first. It shows its progress, and goes on where it was if it is killed.",
            "It uses STICHTAG_STORE_URL, and otherwise the project's own PostgreSQL."
        },
        footer = "%nExample:%n  stichtag migrate --dry-run")
final class MigrateCommand implements Runnable {
    @Spec
    private CommandSpec command;

    @Mixin
    private ProjectOption.WithData place = new ProjectOption.WithData();

    @Option(names = "--dry-run", description = "Only say how much disk it needs. Pods may go on running.")
    private boolean dryRun;

    @Override
    public void run() {
        DatabaseUrl url = CommandStore.storeUrl();
        if (url != null) {
            migrate(url);
            return;
        }
        Path folder = place.dataDir();
        if (!Files.isDirectory(folder)) {
            throw UserError.invalid(
                    "no_store",
                    "a store in " + folder + ", or STICHTAG_STORE_URL",
                    "neither",
                    "Name its folder with --data-dir.");
        }
        try (LocalPostgres postgres = LocalPostgres.start(folder, Map.of())) {
            migrate(DatabaseUrl.parse(postgres.url(), "the local store"));
        }
    }

    private void migrate(DatabaseUrl url) {
        Vertx vertx = Vertx.vertx();
        try (Store store = dryRun ? Store.connect(vertx, url) : Store.open(vertx, url)) {
            PrintWriter out = command.commandLine().getOut();
            String plan = HistoryUpgrade.plan(store);
            if (plan == null || dryRun) {
                out.println(Objects.requireNonNullElse(plan, "The store's history has the form of this release."));
            } else {
                new HistoryUpgrade(store, out::println).run();
            }
        } finally {
            vertx.close().toCompletionStage().toCompletableFuture().join();
        }
    }
}
