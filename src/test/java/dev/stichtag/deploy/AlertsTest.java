package dev.stichtag.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.yaml.snakeyaml.Yaml;

/** The alert rules and the dashboard's queries, before {@code promtool}. */
class AlertsTest {
    static JsonValue read(String file) throws IOException {
        return new JsonValue(new Yaml().load(Files.readString(Path.of("k8s/monitoring", file))));
    }

    static List<JsonValue> rules() throws IOException {
        return read("alerts.yaml").get("groups").items().get(0).get("rules").items();
    }

    static List<String> dashboardQueries() throws IOException {
        return read("dashboard.json").get("panels").items().stream()
                .flatMap(panel -> panel.get("targets").items().stream())
                .map(target -> target.get("expr").text().replace("$__rate_interval", "5m"))
                .toList();
    }

    private static void promtool(String command, Object file) throws Exception {
        Programs.Result result = Programs.run(
                List.of(Programs.find("promtool", "STICHTAG_PROMTOOL_BIN"), command, "rules", file.toString()), "");
        assertThat(result.exitCode()).as(result.output()).isZero();
    }

    @Test
    void alertsFireWhenTheyShouldAndNotOtherwise() throws Exception {
        promtool("test", "k8s/monitoring/alerts.test.yaml");
    }

    @Test
    void dashboardQueriesParse(@TempDir Path folder) throws Exception {
        List<Map<String, String>> rules = dashboardQueries().stream()
                .map(query -> Map.of("record", "query", "expr", query))
                .toList();
        String file = new Yaml().dump(Map.of("groups", List.of(Map.of("name", "dashboard", "rules", rules))));

        promtool("check", Files.writeString(folder.resolve("rules.yaml"), file));
    }

    @Test
    void eachAlertHasACaseThatFiresItAndAnAction() throws IOException {
        List<String> fired = read("alerts.test.yaml").get("tests").items().stream()
                .flatMap(test -> test.get("alert_rule_test").items().stream())
                .filter(step -> !step.get("exp_alerts").isNull())
                .map(step -> step.get("alertname").text())
                .toList();
        String manual = Files.readString(Path.of("docs/guides/operations.md"));

        assertThat(rules().stream().map(rule -> rule.get("alert").text()))
                .hasSameElementsAs(fired)
                .allSatisfy(alert -> assertThat(manual).contains("| `" + alert + "` |"));
    }
}
