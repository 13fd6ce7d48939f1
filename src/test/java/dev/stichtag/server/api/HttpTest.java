package dev.stichtag.server.api;

import dev.stichtag.cli.SampleScenario;
import dev.stichtag.deploy.ExportedMetricsScenario;
import dev.stichtag.deploy.KafkaSourceScenario;
import io.quarkus.test.junit.QuarkusTest;
import org.junit.jupiter.api.Nested;

/**
 * Every scenario over HTTP. With several forks, each {@code @QuarkusTest} class gets a Quarkus and a PostgreSQL of its
 * own, so this is the only one. {@code -Dtest='HttpTest$Routes'} runs one scenario.
 */
@QuarkusTest
class HttpTest {
    @Nested
    class Access extends AccessScenario {}

    @Nested
    class Decisions extends DecisionScenario {}

    @Nested
    class DataAccess extends DataAccessScenario {}

    @Nested
    class Export extends ExportScenario {}

    @Nested
    class FeatureSets extends FeatureSetScenario {}

    @Nested
    class Erasure extends ErasureScenario {}

    @Nested
    class CreditExample extends CreditExampleScenario {}

    @Nested
    class FraudExample extends FraudExampleScenario {}

    @Nested
    class ImportRoute extends ImportRouteScenario {}

    @Nested
    class Limits extends LimitsScenario {}

    @Nested
    class Quarantine extends QuarantineScenario {}

    @Nested
    class ReleasedStore extends ReleasedStoreScenario {}

    @Nested
    class Routes extends RoutesScenario {}

    @Nested
    class TrainingSet extends TrainingSetScenario {}

    @Nested
    class Sample extends SampleScenario {}

    @Nested
    class ExportedMetrics extends ExportedMetricsScenario {}

    @Nested
    class KafkaSource extends KafkaSourceScenario {}
}
