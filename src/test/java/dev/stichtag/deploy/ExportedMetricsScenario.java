package dev.stichtag.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.Stores;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Holds the alert rules and the dashboard to what {@code /q/metrics} really gives. */
public abstract class ExportedMetricsScenario extends HttpScenario {
    /** A name with an underscore that is no function and no variable, and its selector. */
    private static final Pattern METRIC = Pattern.compile("(?<![\\w\"$])([a-z]+_\\w+)\\b(?!\\()(?:\\{([^}]*)})?");

    private static final Pattern GROUPING = Pattern.compile("by \\(([^)]*)\\)");

    /** Labels that Prometheus adds. */
    private static final Set<String> OF_THE_SCRAPE = Set.of("job", "namespace", "pod");

    /** The metrics of a query for which no series has the labels that the query selects and groups by. */
    private static List<String> missing(String query, List<String> series) {
        List<String> missing = new ArrayList<>();
        for (MatchResult metric : METRIC.matcher(query).results().toList()) {
            List<String> labels = new ArrayList<>();
            GROUPING.matcher(query)
                    .results()
                    .forEach(by -> labels.addAll(List.of(by.group(1).split(", "))));
            if (metric.group(2) != null) {
                labels.addAll(
                        List.of(metric.group(2).replaceAll("=~?\"\\$\\w+\"", "").split(", ")));
            }
            labels.removeIf(label -> OF_THE_SCRAPE.contains(label.split("=")[0]));
            if (series.stream()
                    .filter(line -> line.split("[{ ]")[0].equals(metric.group(1)))
                    .noneMatch(line -> labels.stream().allMatch(label -> line.matches(".*[{,]" + label + "[=,}].*")))) {
                missing.add(metric.group(1) + labels);
            }
        }
        return missing;
    }

    private static List<String> scrape() {
        return request()
                .accept("text/plain")
                .get("/q/metrics")
                .asString()
                .lines()
                .toList();
    }

    private static double value(String series) {
        return scrape().stream()
                .filter(line -> line.replace(",}", "}").startsWith(series + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void serviceExportsAllThatRulesAndDashboardName() throws IOException {
        serve(bank().source("url: " + Stores.create()).settings("  branch: {kind: postgres, capture: log, url: ''}"));
        get("/q/health/live").statusCode(200);
        push(Event.payment("c", 1, 1, 1, "1.00", "settled").with("channel", "app"), "no record");
        List<String> queries = new ArrayList<>(AlertsTest.dashboardQueries());
        AlertsTest.rules().forEach(rule -> queries.add(rule.get("expr").text()));

        await().untilAsserted(() -> {
            assertThat(value("stichtag_contract_undeclared_columns{table=\"payments\"}"))
                    .isEqualTo(1);
            assertThat(value("stichtag_quarantine_waiting{table=\"\"}")).isEqualTo(1);
        });
        List<String> series = scrape();

        assertThat(queries.stream().flatMap(query -> missing(query, series).stream()))
                .isEmpty();
        assertThat(missing("rate(stichtag_record_total[5m])", series)).hasSize(1);
        assertThat(missing("sum by (source) (stichtag_records_total)", series)).hasSize(1);
        assertThat(missing("stichtag_records_total{outcome=\"lost\"}", series)).hasSize(1);
        double refreshed = value("stichtag_status_refreshed_seconds");
        assertThat(refreshed).isBetween((double) Event.START.getEpochSecond(), (double)
                Instant.now().getEpochSecond());
        assertThat(value("stichtag_reconciliation_due_seconds{source=\"bank\"}") % 86_400)
                .isEqualTo(2 * 3600);
    }
}
