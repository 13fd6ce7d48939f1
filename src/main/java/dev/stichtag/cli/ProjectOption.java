package dev.stichtag.cli;

import dev.stichtag.project.Project;
import dev.stichtag.project.yaml.Mistakes;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The option of every command that works on a project's files. */
class ProjectOption {
    @Option(names = "--project", paramLabel = "DIR", description = "The project's folder. Default: this one.")
    private Path folder = Path.of(".");

    Path folder() {
        return folder;
    }

    Project read(Mistakes mistakes) {
        return Project.read(folder(), System.getenv(), mistakes);
    }

    /** For a command that may run a PostgreSQL of its own. */
    static final class WithData extends ProjectOption {
        @Option(
                names = "--data-dir",
                paramLabel = "DIR",
                description = "Where its own PostgreSQL keeps its data. Default: .stichtag in the project.")
        private @Nullable Path dataDir;

        Path dataDir() {
            return dataDir == null ? folder().resolve(".stichtag") : dataDir;
        }
    }

    /** For a command that has no other argument. */
    static final class OrArgument extends ProjectOption {
        @Parameters(arity = "0..1", paramLabel = "DIR", description = "The same as --project.")
        private @Nullable Path argument;

        @Override
        Path folder() {
            return argument == null ? super.folder() : argument;
        }
    }
}
