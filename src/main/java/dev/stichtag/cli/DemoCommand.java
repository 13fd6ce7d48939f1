package dev.stichtag.cli;

import dev.stichtag.cli.demo.Demo;
import dev.stichtag.store.embedded.LoopbackPorts;
import dev.stichtag.value.UserError;
import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "demo",
        header = "Run an example bank through real PostgreSQL, Debezium and Kafka, and take a tour.",
        description = "It needs no Docker, keeps everything in a temporary folder, and stays up until Ctrl-C.",
        footer = "%nExample:%n  stichtag demo")
final class DemoCommand implements Callable<Integer> {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int USUAL_PORT = 8080;

    @Option(
            names = "--port",
            paramLabel = "N",
            description = "The service's port. Default: 8080, or a free one if that is taken.")
    private @Nullable Integer port;

    @Option(names = "--exit", description = "End after the tour.")
    private boolean exit;

    @Spec
    private CommandSpec spec;

    @Override
    public Integer call() throws IOException, SQLException, InterruptedException {
        Demo.run(choosePort(), !exit, spec.commandLine().getOut());
        return 0;
    }

    private int choosePort() {
        try {
            ServeCommand.checkAddress(LOOPBACK, port == null ? USUAL_PORT : port, false);
            return port == null ? USUAL_PORT : port;
        } catch (UserError e) {
            if (port != null) {
                throw e;
            }
            return LoopbackPorts.next();
        }
    }
}
