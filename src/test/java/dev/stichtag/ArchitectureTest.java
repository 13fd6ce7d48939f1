package dev.stichtag;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final List<String> ORDER = List.of(
            "change",
            "yaml",
            "contract",
            "project",
            "tabular",
            "client",
            "store",
            "outbox",
            "access",
            "source",
            "authoring",
            "history",
            "watermark",
            "feature",
            "window",
            "search",
            "training",
            "ingest",
            "imports",
            "poll",
            "reconcile",
            "pod",
            "console",
            "api",
            "demo",
            "cli");
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.stichtag");

    @Test
    void eachPackageUsesOnlyThoseBeforeIt() {
        assertThat(CLASSES.stream().map(JavaClass::getPackageName).distinct())
                .isSubsetOf(ORDER.stream().map(name -> "dev.stichtag." + name).toList());
        for (int i = 0; i < ORDER.size() - 1; i++) {
            noClasses()
                    .that()
                    .resideInAPackage("dev.stichtag." + ORDER.get(i))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(ORDER.subList(i + 1, ORDER.size()).stream()
                            .map(name -> "dev.stichtag." + name)
                            .toArray(String[]::new))
                    .allowEmptyShould(true)
                    .check(CLASSES);
        }
    }

    @Test
    void changesAndContractsKnowNothingOfQuarkusKafkaOrSql() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.stichtag.change", "dev.stichtag.contract")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.quarkus..", "jakarta..", "io.smallrye..", "io.vertx..", "org.apache.kafka..", "java.sql..")
                .check(CLASSES);
    }
}
