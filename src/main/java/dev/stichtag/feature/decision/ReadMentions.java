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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the rows that a decision's reads name: by their entities, those of the views that they use, and the excluded rows. */
final class ReadMentions {
    private final Map<ServedView, List<Naming>> namings = new ConcurrentHashMap<>();

    /** Columns of a table, and for each the part of an entity that it holds. */
    private record Naming(Table table, List<Column> columns, List<Integer> parts) {}

    /** @param parts has null for one that the caller did not send, since it is a feature's value */
    private record Entity(ServedView view, List<@Nullable String> parts) {}

    List<Mention> of(DecisionRequest request, Definition definition, long micros) {
        List<Mention> mentions = new ArrayList<>();
        for (DecisionRequest.Read read : request.requests()) {
            List<Entity> entities = new ArrayList<>();
            ServedView view = requireNonNull(definition.views().get(read.view()));
            addWithUsed(new Entity(view, new ArrayList<>(Keys.split(read.entity()))), read.request(), entities);
            for (Entity entity : entities) {
                for (Naming naming : namings.computeIfAbsent(entity.view, ReadMentions::namingsOf)) {
                    Map<Column, String> values = values(naming, entity);
                    if (!values.isEmpty()) {
                        mentions.add(new Mention(naming.table, values, micros));
                    }
                }
            }
            read.exclude().forEach((name, key) -> {
                Table table = definition.catalog().table(name).table();
                mentions.add(Mention.of(table, table.contract().key(), Keys.split(key), micros));
            });
        }
        return mentions;
    }

    private static List<Naming> namingsOf(ServedView view) {
        List<Naming> namings = new ArrayList<>();
        List<ColumnReference> references = view.joins().entity();
        List<Integer> all = IntStream.range(0, references.size()).boxed().toList();
        if (view.joins().roles().exist()) {
            view.joins()
                    .roles()
                    .columns()
                    .forEach(columns -> namings.add(new Naming(view.view().table(), columns, all)));
        } else {
            all.stream()
                    .collect(Collectors.groupingBy(
                            part -> Optional.ofNullable(references.get(part).lookup())))
                    .forEach((holder, parts) -> namings.add(new Naming(
                            holder.map(Lookup::table).orElse(view.view().table()),
                            parts.stream()
                                    .map(part -> references.get(part).column())
                                    .toList(),
                            parts)));
        }
        view.view()
                .entityTables()
                .forEach(own -> namings.add(
                        new Naming(own.table(), own.table().contract().key(), own.parts())));
        return namings;
    }

    private static void addWithUsed(Entity entity, Map<String, String> request, List<Entity> into) {
        if (into.contains(entity)) {
            return;
        }
        into.add(entity);
        for (DerivedInputs.Use use : entity.view.view().inputs().uses().values()) {
            ServedView used = entity.view.used(use.name());
            List<@Nullable String> theirs = new ArrayList<>();
            for (Operand part : use.entity()) {
                theirs.add(
                        switch (part.kind()) {
                            case ENTITY ->
                                entity.parts.get(
                                        entity.view.view().entityNames().indexOf(part.name()));
                            case REQUEST ->
                                keyPart(used.view().entity().get(theirs.size()), request.get(Words.lower(part.name())));
                            default -> null;
                        });
            }
            addWithUsed(new Entity(used, theirs), request, into);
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

    private static Map<Column, String> values(Naming naming, Entity entity) {
        Map<Column, String> values = new LinkedHashMap<>();
        for (int i = 0; i < naming.columns.size(); i++) {
            String value = entity.parts.get(naming.parts.get(i));
            if (value != null) {
                values.put(naming.columns.get(i), value);
            }
        }
        return values;
    }
}
