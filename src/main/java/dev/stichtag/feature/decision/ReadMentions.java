package dev.stichtag.feature.decision;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.history.erasure.Mention;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.DerivedInputs;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.Operand;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Values;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the rows that a decision's reads name: by their entities, those of the views that they use, and the excluded rows. */
final class ReadMentions {
    private final List<Mention> mentions = new ArrayList<>();
    private final long micros;

    private ReadMentions(long micros) {
        this.micros = micros;
    }

    static List<Mention> of(DecisionRequest request, Definition definition, long micros) {
        ReadMentions found = new ReadMentions(micros);
        for (DecisionRequest.Read read : request.requests()) {
            ServedView view = requireNonNull(definition.views().get(read.view()));
            found.add(view, new ArrayList<>(Keys.split(read.entity())), read.request(), new HashSet<>());
            read.exclude().forEach((name, key) -> {
                Table table = definition.catalog().table(name).table();
                found.mentions.add(Mention.of(table, table.contract().key(), Keys.split(key), micros));
            });
        }
        return found.mentions;
    }

    /** @param entity has null for a part that the caller did not send, since it is a feature's value */
    private void add(
            ServedView view, List<@Nullable String> entity, Map<String, String> request, Set<List<?>> visited) {
        if (!visited.add(List.of(view.name(), entity))) {
            return;
        }
        List<ColumnReference> references = view.joins().entity();
        List<Integer> all = IntStream.range(0, entity.size()).boxed().toList();
        if (view.joins().roles().exist()) {
            view.joins().roles().columns().forEach(columns -> add(view.view().table(), columns, all, entity));
        } else {
            references.stream()
                    .map(each -> Optional.ofNullable(each.lookup()))
                    .distinct()
                    .forEach(holder -> {
                        List<Integer> parts = all.stream()
                                .filter(i -> holder.equals(
                                        Optional.ofNullable(references.get(i).lookup())))
                                .toList();
                        add(
                                holder.map(Lookup::table).orElse(view.view().table()),
                                parts.stream()
                                        .map(i -> references.get(i).column())
                                        .toList(),
                                parts,
                                entity);
                    });
        }
        view.view()
                .entityTables()
                .forEach(own -> add(own.table(), own.table().contract().key(), own.parts(), entity));
        for (DerivedInputs.Use use : view.view().inputs().uses().values()) {
            ServedView used = view.used(use.name());
            List<@Nullable String> theirs = new ArrayList<>();
            for (Operand part : use.entity()) {
                theirs.add(
                        part.kind() == Operand.Kind.ENTITY
                                ? entity.get(view.view().entityNames().indexOf(part.name()))
                                : part.kind() == Operand.Kind.REQUEST
                                        ? keyPart(
                                                used.view().entity().get(theirs.size()),
                                                request.get(Words.lower(part.name())))
                                        : null);
            }
            add(used, theirs, request, visited);
        }
    }

    /** A request value that no chosen feature reads was never checked, and may name nothing. */
    private static @Nullable String keyPart(Column column, @Nullable String spelled) {
        try {
            return spelled == null || spelled.isEmpty()
                    ? null
                    : Values.keyPart(column.type(), Values.parse(column.type(), spelled));
        } catch (BadValue e) {
            return null;
        }
    }

    private void add(Table table, List<Column> columns, List<Integer> parts, List<@Nullable String> entity) {
        Map<Column, String> values = new LinkedHashMap<>();
        for (int i = 0; i < columns.size(); i++) {
            String value = entity.get(parts.get(i));
            if (value != null) {
                values.put(columns.get(i), value);
            }
        }
        if (!values.isEmpty()) {
            mentions.add(new Mention(table, values, micros));
        }
    }
}
