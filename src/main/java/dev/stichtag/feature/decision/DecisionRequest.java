package dev.stichtag.feature.decision;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Words;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a decision has read, with every feature named. With its receipt, it gives the answer again.
 *
 * @param featureSets those by which the caller asked
 */
public record DecisionRequest(List<Read> requests, List<String> featureSets, String decimals) {
    private static final int DIGEST_BYTES = 16;

    /** One of the {@code requests} of {@code POST /v1/features}. */
    public record Read(
            String view,
            String entity,
            List<String> features,
            Map<String, String> request,
            Map<String, String> exclude) {
        static Read of(Serving.Answer answer) {
            return new Read(
                    answer.view().name(),
                    answer.entity(),
                    answer.features().stream().map(TypedFeature::name).toList(),
                    answer.inputs().request(),
                    answer.inputs().excluded());
        }

        Serving.Request asRequest() {
            Map<String, List<String>> keys = new HashMap<>();
            exclude.forEach((table, key) -> keys.put(table, Keys.split(key)));
            return new Serving.Request(
                    view, served -> Keys.split(entity), features, served -> new RequestInputs.Sent(request, keys));
        }

        /** As far as a later definition can still answer it; null if it cannot at all. */
        @Nullable
        Read under(Definition definition) {
            ServedView served = definition.views().get(view);
            if (served == null
                    || served.view().entity().size() != Keys.split(entity).size()) {
                return null;
            }
            Map<String, String> declared =
                    new RequestInputs(request, exclude).takenBy(served).request();
            List<String> left = served.features().stream()
                    .filter(typed -> new Dependencies(served, List.of(typed))
                            .request().stream().allMatch(value -> declared.containsKey(Words.lower(value.name()))))
                    .map(TypedFeature::name)
                    .toList();
            List<String> both = features.stream().filter(left::contains).toList();
            Map<String, String> excluded = new TreeMap<>(exclude);
            excluded.keySet().retainAll(definition.catalog().tables().keySet());
            return both.isEmpty() ? null : new Read(view, entity, both, declared, excluded);
        }
    }

    static DecisionRequest parse(String json) {
        return Json.read(json, DecisionRequest.class);
    }

    DecimalForm decimalForm() {
        return Words.parse(DecimalForm.class, decimals);
    }

    /** Of the values of all its reads. */
    static byte[] digest(Stream<FeatureResult> results) {
        String values = Json.write(results.map(FeatureResult::values).toList());
        return Arrays.copyOf(Digest.of(values.getBytes(StandardCharsets.UTF_8)), DIGEST_BYTES);
    }
}
