package dev.stichtag;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Store;
import dev.stichtag.store.StoreWriter;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("unit")
class ArchitectureTest {
    /** A package, and then those that it uses. The parts of a listed package belong to it. */
    private static final Map<String, Set<String>> USES = """
            value
            files            value
            project          value source.debezium
            source.debezium  value
            source.database  value project source.debezium store
            store            value
            history          value project source.debezium store
            feature          value files project source.debezium store history
            search           value project source.debezium store history feature
            ingest           value files project source.debezium source.database store history feature
            reconcile        value project source.debezium source.database store history feature ingest
            server           value files project source.debezium store history feature search ingest reconcile
            cli              value files project source.debezium source.database store history feature ingest server
            """.lines()
            .map(line -> List.of(line.split(" +")))
            .collect(Collectors.toMap(names -> names.get(0), names -> Set.copyOf(names.subList(1, names.size()))));

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .importUrl(Store.class.getProtectionDomain().getCodeSource().getLocation());

    private static String listed(String packageName) {
        return USES.keySet().stream()
                .filter(name -> (packageName + ".").startsWith("dev.stichtag." + name + "."))
                .findFirst()
                .orElse(packageName);
    }

    @Test
    void eachPackageUsesExactlyThoseListed() {
        Map<String, Set<String>> found = new TreeMap<>();
        CLASSES.forEach(type -> {
            String user = listed(type.getPackageName());
            Set<String> used = found.computeIfAbsent(user, none -> new TreeSet<>());
            type.getDirectDependenciesFromSelf().stream()
                    .map(dependency -> dependency.getTargetClass().getPackageName())
                    .filter(name -> name.startsWith("dev.stichtag"))
                    .map(ArchitectureTest::listed)
                    .filter(name -> !name.equals(user))
                    .forEach(used::add);
        });

        assertThat(found).containsExactlyInAnyOrderEntriesOf(USES);
    }

    @Test
    void valuesRecordsAndProjectsKnowNothingOfQuarkusKafkaOrSql() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.stichtag.value", "dev.stichtag.source.debezium", "dev.stichtag.project..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.quarkus..", "jakarta..", "io.smallrye..", "io.vertx..", "org.apache.kafka..", "java.sql..")
                .check(CLASSES);
    }

    @Test
    void aggregatesKnowNothingOfTheStoreOrOfTheRestOfTheEngine() {
        noClasses()
                .that()
                .resideInAPackage("..engine.aggregate")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "dev.stichtag.store..",
                        "dev.stichtag.history..",
                        "dev.stichtag.project..",
                        "..feature.engine",
                        "..engine.timeline",
                        "io.vertx..")
                .check(CLASSES);
    }

    @Test
    void onlyItsOwnJvmKnowsDebezium() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..capture.engine")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.debezium..", "org.apache.kafka.connect..")
                .check(CLASSES);
        noClasses()
                .that()
                .resideInAPackage("..capture.engine")
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAPackage("dev.stichtag..")
                        .and(JavaClass.Predicates.resideOutsideOfPackage("..capture.engine")))
                .check(CLASSES);
    }

    /** It can give its item to a second subscriber before its subscription. */
    @Test
    void noUniIsSharedByMemoizing() {
        noClasses().should().callMethod(Uni.class, "memoize").check(CLASSES);
    }

    @Test
    void readersCannotWrite() {
        noClasses()
                .that()
                .resideInAnyPackage("..feature.lineage", "..feature.training", "..server.console")
                .or()
                .haveNameMatching(".*[.](Serving|Evaluator|ReadSnapshots|TableRows|HistoryReader|Searcher|Status)")
                .should()
                .dependOnClassesThat()
                .areAssignableTo(StoreWriter.class)
                .orShould()
                .callMethod(Batch.class, "execute", String.class)
                .check(CLASSES);
    }
}
