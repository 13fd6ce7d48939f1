package dev.stichtag.server.console;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestClassOrder;
import org.junit.jupiter.api.io.TempDir;

/** The console's scenarios, on one service and one browser. Later ones change what earlier ones have looked at. */
@TestClassOrder(ClassOrderer.OrderAnnotation.class)
class ConsoleIT {
    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        ConsoleScenario.start(folder);
    }

    @AfterAll
    static void stop() throws Exception {
        ConsoleScenario.stop();
    }

    @Nested
    @Order(1)
    class Pages extends PagesScenario {}

    @Nested
    @Order(2)
    class Explaining extends ExplainingScenario {}

    @Nested
    @Order(3)
    class Operating extends OperatingScenario {}
}
