package dev.stichtag.project.view;

import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.expression.Term;
import dev.stichtag.value.ComparisonKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The way back from a looked-up row, or from another view's entity, to the rows that name it. Events and closed windows
 * need it, since they must find what a change concerns.
 *
 * @param columns of one table; none if any row may name it
 * @param parts for each column, the part of the key or entity that it names
 * @param at a column of the same table, before whose time a change does not matter
 */
public record Reference(
        String name,
        List<ColumnReference> columns,
        List<Integer> parts,
        List<ComparisonKey> keys,
        @Nullable ColumnReference at) {
    /** Null if the view's own indexes lead back. */
    public static @Nullable Reference of(View view, Lookup lookup) {
        if (view.joins().isByOwner(lookup) || view.joins().path().contains(lookup)) {
            return null;
        }
        return of(
                view.name() + "/" + lookup.name(),
                lookup.key().stream()
                        .<@Nullable ColumnReference>map(Lookup.Part::column)
                        .toList(),
                lookup.comparisonKeys(),
                lookup.at() == null ? null : lookup.at().column());
    }

    /** Null if the other view's entity holds the whole of this one's. */
    public static @Nullable Reference of(View view, DerivedInputs.Use use, View used) {
        List<@Nullable ColumnReference> columns = use.entity().stream()
                .<@Nullable ColumnReference>map(part -> column(view, part))
                .toList();
        boolean direct = view.entityNames().stream()
                .allMatch(name -> use.entity().contains(Operand.of(Operand.Kind.ENTITY, name)));
        return direct
                ? null
                : of(view.name() + "/uses " + use.name(), columns, used.joins().entityKeys(), null);
    }

    /** The column of which an operand always is a value, if there is one. */
    private static @Nullable ColumnReference column(View view, Operand operand) {
        if (operand.kind() == Operand.Kind.ENTITY) {
            return view.joins().entity().get(view.entityNames().indexOf(operand.name()));
        }
        Feature feature =
                operand.kind() == Operand.Kind.FEATURE ? view.features().get(operand.name()) : null;
        Expression argument = feature == null || !feature.aggregate().picksARow()
                ? null
                : feature.value().argument();
        if (argument == null
                || argument.terms().size() != 1
                || !(argument.terms().get(0) instanceof Term.OfColumn term)) {
            return null;
        }
        return argument.lookedUp().stream().findFirst().orElse(new ColumnReference(null, term.column()));
    }

    private static Reference of(
            String name, List<@Nullable ColumnReference> all, List<ComparisonKey> keys, @Nullable ColumnReference at) {
        List<ColumnReference> columns = new ArrayList<>();
        List<Integer> parts = new ArrayList<>();
        for (int part = 0; part < all.size(); part++) {
            ColumnReference column = all.get(part);
            if (column != null
                    && (columns.isEmpty()
                            || Objects.equals(column.lookup(), columns.get(0).lookup()))) {
                columns.add(column);
                parts.add(part);
            }
        }
        return new Reference(
                name + "/referrers",
                columns,
                parts,
                parts.stream().map(keys::get).toList(),
                at != null
                                && !columns.isEmpty()
                                && Objects.equals(at.lookup(), columns.get(0).lookup())
                        ? at
                        : null);
    }

    /** Null for the view's own table. */
    public @Nullable Lookup holder() {
        return columns.get(0).lookup();
    }
}
