package dev.stichtag.benchmark;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Runs a file of SQL in one Flink JVM. It calls Flink by name, since Flink is on no class path of the build. */
final class FlinkJob {
    private static final Map<String, String> TUNING = Map.of(
            "table.exec.mini-batch.enabled", "true",
            "table.exec.mini-batch.size", "20000",
            "table.exec.mini-batch.allow-latency", "1 s",
            "table.exec.sink.upsert-materialize", "NONE",
            "table.local-time-zone", "UTC",
            "pipeline.object-reuse", "true",
            "execution.checkpointing.interval", "10 s",
            "rest.bind-address", "127.0.0.1",
            "jobmanager.bind-host", "127.0.0.1",
            "taskmanager.bind-host", "127.0.0.1");

    private FlinkJob() {}

    /** @param arguments the file, a folder for checkpoints, and the parallelism */
    public static void main(String[] arguments) throws Exception {
        Map<String, String> settings = new HashMap<>(TUNING);
        settings.put(
                "execution.checkpointing.dir", Path.of(arguments[1]).toUri().toString());
        settings.put("parallelism.default", arguments[2]);
        Class<?> configuration = Class.forName("org.apache.flink.configuration.Configuration");
        Class<?> environment = Class.forName("org.apache.flink.table.api.TableEnvironment");
        Object tables = environment
                .getMethod("create", configuration)
                .invoke(null, configuration.getMethod("fromMap", Map.class).invoke(null, settings));
        for (String statement : Files.readString(Path.of(arguments[0])).split(";\n\n")) {
            Object result = environment.getMethod("executeSql", String.class).invoke(tables, statement);
            Class.forName("org.apache.flink.table.api.TableResult")
                    .getMethod("await")
                    .invoke(result);
        }
        System.out.println("finished");
        // Its memory is read before it ends.
        System.in.read();
    }
}
