package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.View;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.value.ColumnType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a feature that reads other features may read. */
record OperandRules(Catalog catalog, View view, Mistakes mistakes) {
    /** @param types of its operands, each of which has no mistake */
    boolean allow(Feature feature, List<Input> types) {
        int before = mistakes.count();
        for (Operand operand : feature.operands()) {
            Feature read = featureOf(operand);
            if (read != null && read.isOutcome()) {
                mistakes.add(
                        feature.place(),
                        feature.name() + " reads " + operand.text() + ", which is an outcome and looks into the future",
                        "Combine outcomes after the training set is made.");
            }
        }
        if (feature.isOverTimeline() && mistakes.count() == before) {
            String obstacle = feature.operands().isEmpty()
                    ? "reads no feature"
                    : types.stream()
                                    .anyMatch(input -> input.type().kind() == ColumnType.Kind.JSON
                                            || input.type().kind() == ColumnType.Kind.ARRAY)
                            ? "reads a list, groups or JSON"
                            : obstacle(feature);
            if (obstacle != null) {
                mistakes.add(
                        feature.place(),
                        "The timeline of " + feature.name() + " " + obstacle,
                        "Read features of this view that have one value, which changes in steps.");
            }
        }
        return mistakes.count() == before;
    }

    private @Nullable Feature featureOf(Operand operand) {
        View owner = operand.kind() == Operand.Kind.FEATURE
                ? view
                : operand.kind() == Operand.Kind.USED
                        ? catalog.views()
                                .get(requireNonNull(view.inputs().uses().get(operand.use()))
                                        .view())
                        : null;
        return owner == null ? null : owner.features().get(operand.name());
    }

    private @Nullable String obstacle(Feature feature) {
        for (Operand operand : feature.operands()) {
            Feature read = operand.kind() == Operand.Kind.FEATURE ? featureOf(operand) : null;
            String obstacle = read == null
                    ? "is no feature of this view"
                    : read.isOverTimeline()
                            ? "is over a timeline itself"
                            : read.options().halfLife() != null ? "decays" : read.isFrozen() ? "is frozen" : null;
            String found = obstacle != null
                    ? "rests on " + operand.text() + ", which " + obstacle
                    : obstacle(requireNonNull(read));
            if (found != null) {
                return found;
            }
        }
        return null;
    }
}
