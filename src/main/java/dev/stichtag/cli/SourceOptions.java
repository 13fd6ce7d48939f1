package dev.stichtag.cli;

import dev.stichtag.cli.scaffold.SourceCatalog;
import dev.stichtag.cli.scaffold.SourceSchema;
import dev.stichtag.project.Source;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options of every command that reads a source's catalog. */
final class SourceOptions {
    @Option(
            names = "--source",
            paramLabel = "NAME",
            description =
                    "The source's name in the project. Default: the one that fits, or for a new one its topic prefix or database.")
    private @Nullable String name;

    @Option(
            names = "--source-url",
            paramLabel = "URL",
            description =
                    "The database, as postgresql://user:password@host:port/database; or mysql://, mariadb://, sqlserver://. Default: the source's url in stichtag.yaml, if there is one.")
    private @Nullable String url;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec spec;

    @Nullable
    String name() {
        return name;
    }

    @Nullable
    String url() {
        return url;
    }

    /** Reads the database at {@code --source-url}, or else that of the project's source. Null if neither has an address. */
    @Nullable
    SourceSchema survey(@Nullable Source known) {
        return survey(known, table -> true);
    }

    /** @param wanted of the tables' physical names */
    @Nullable
    SourceSchema survey(@Nullable Source known, Predicate<String> wanted) {
        String address = url != null || known == null ? url : known.url();
        if (address == null) {
            return null;
        }
        Progress progress = new Progress(spec.commandLine().getErr());
        try {
            return SourceCatalog.survey(
                    address,
                    url == null ? "the source's url" : "--source-url",
                    wanted,
                    (done, total) -> progress.show("Tables", done, total));
        } finally {
            progress.end();
        }
    }
}
