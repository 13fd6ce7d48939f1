package dev.stichtag.model;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.model.Ledger.Payment;
import dev.stichtag.value.Json;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A view with lookups or groups, as YAML for the service and as the plainest reading of what the source held.
 *
 * @param entity each part, and how the model finds it for a row
 * @param entities those that are asked about
 */
record JoinedView(
        String name,
        List<Part> entity,
        List<List<String>> entities,
        Part amount,
        @Nullable Part by,
        List<Spec> specs) {

    private static final String HEAD = """
            table: payments
            lookups:
              account: {table: accounts, key: account_id}
              customer: {table: customers, key: account.customer_id}
              shop: {table: shops, key: counterparty}
              account_then: {table: accounts, key: account_id, at: booked_at}
              shop_then: {table: shops, key: counterparty, at: booked_at}
            """;

    record Part(String sql, BiFunction<Payment, Instant, @Nullable Object> model) {

        String text(Payment row, Instant asOf) {
            return String.valueOf(model.apply(row, asOf));
        }

        String column() {
            return sql.substring(sql.indexOf('.') + 1);
        }
    }

    static List<JoinedView> all(Directory held, List<Spec> chosen) {
        Part account = new Part("account_id", (row, asOf) -> row.account());
        Part party = new Part("counterparty", (row, asOf) -> row.counterparty());
        Part amount = new Part("amount", (row, asOf) -> row.amount());
        Part owner = new Part(
                "account.customer_id", (row, asOf) -> held.value("accounts", row.account(), "customer_id", asOf));
        Part ownerThen = new Part(
                "account_then.customer_id",
                (row, asOf) -> held.value("accounts", row.account(), "customer_id", booked(row, asOf)));
        Part country = new Part(
                "customer.country",
                (row, asOf) -> held.value("customers", owner.model.apply(row, asOf), "country", asOf));
        Part currency =
                new Part("account.currency", (row, asOf) -> held.value("accounts", row.account(), "currency", asOf));
        Part kind = new Part("shop.kind", (row, asOf) -> held.value("shops", row.counterparty(), "kind", asOf));
        Part charged = new Part(
                "amount * shop.fee", (row, asOf) -> times(row, held.value("shops", row.counterparty(), "fee", asOf)));
        Part chargedThen = new Part(
                "amount * shop_then.fee",
                (row, asOf) -> times(row, held.value("shops", row.counterparty(), "fee", booked(row, asOf))));
        List<List<String>> ids = List.of(List.of("1"), List.of("2"));
        List<Spec> some = specs(chosen, "count\\(\\*.*|sum.*|last.*|count\\(distinct.*");
        List<Spec> sums = specs(chosen, "count\\(\\*.*|sum.*|avg.*");
        return List.of(
                new JoinedView("owner", List.of(owner), ids, amount, null, some),
                new JoinedView("owner_sums", List.of(owner), ids, amount, null, sums),
                new JoinedView("account_sums", List.of(account), ids, amount, null, sums),
                new JoinedView("owner_then", List.of(ownerThen), ids, charged, null, some),
                new JoinedView(
                        "country", List.of(country), List.of(List.of("DE"), List.of("A,%")), chargedThen, null, some),
                new JoinedView("charged", List.of(account), ids, chargedThen, currency, some),
                new JoinedView("owner_kind", List.of(owner, kind), List.of(List.of("1", "food")), amount, null, some),
                new JoinedView(
                        "account_kind", List.of(account, kind), List.of(List.of("2", "food")), charged, null, some),
                new JoinedView("parties", List.of(account), ids, amount, party, some));
    }

    private static List<Spec> specs(List<Spec> chosen, String aggregates) {
        return chosen.stream()
                .filter(spec -> spec.aggregate().matches(aggregates))
                .filter(spec -> spec.span() != Spec.Span.FROZEN_DAY && spec.span() != Spec.Span.THIS_MONTH)
                .filter(spec -> spec.aggregate().startsWith("sum")
                        || spec.span() == Spec.Span.ALL
                        || spec.span() == Spec.Span.SLIDING)
                .toList();
    }

    /** A booking that is dated ahead must not see the future. */
    private static @Nullable Instant booked(Payment row, Instant asOf) {
        return row.bookedAt() == null || row.bookedAt().isBefore(asOf) ? row.bookedAt() : asOf;
    }

    private static @Nullable BigDecimal times(Payment row, @Nullable Object fee) {
        return fee == null ? null : row.amount().multiply(new BigDecimal(fee.toString()));
    }

    String yaml() {
        return HEAD + "entity: " + entity.stream().map(Part::sql).toList() + "\nfeatures:\n"
                + specs.stream()
                        .map(spec -> spec.yaml(amount.sql, by == null ? "" : ", by: " + group(spec)))
                        .collect(Collectors.joining());
    }

    /** A delete's own columns are null. */
    private String group(Spec spec) {
        return spec.rows() == Spec.Rows.CHANGES && !by.sql.contains(".")
                ? "\"case op when 'd' then before.%1$s else %1$s end\"".formatted(by.sql)
                : by.sql;
    }

    /** The value of each group that has a row. Without groups, the one value under an empty name. */
    Map<String, @Nullable BigDecimal> values(
            Ledger ledger, Spec spec, List<String> asked, Instant asOf, LongPredicate counted) {
        Map<String, @Nullable BigDecimal> values = new TreeMap<>();
        Spec count = new Spec("count(*)", spec.rows(), spec.span());
        for (String group : by == null
                ? List.of("")
                : List.of("EUR", "USD", "shop-0", "shop-1", "shop-2", "shop-3", "shop-4", "shop-5")) {
            Spec.Scope scope = scope(asked, group);
            if (by == null || count.value(ledger, scope, asOf, counted, counted).signum() > 0) {
                values.put(group, spec.value(ledger, scope, asOf, counted, counted));
            }
        }
        return values;
    }

    private Spec.Scope scope(List<String> asked, String group) {
        return new Spec.Scope() {
            @Override
            public boolean holds(Payment row, Instant asOf) {
                return (by == null || by.text(row, asOf).equals(group))
                        && IntStream.range(0, asked.size())
                                .allMatch(i -> entity.get(i).text(row, asOf).equals(asked.get(i)));
            }

            @Override
            public @Nullable BigDecimal amount(Payment row, Instant asOf) {
                return (BigDecimal) amount.model.apply(row, asOf);
            }
        };
    }

    boolean agrees(Spec spec, Map<String, @Nullable BigDecimal> expected, JsonValue found) {
        return by == null
                ? spec.agrees(expected.get(""), found)
                : expected.keySet().equals(Json.object(found.value()).keySet())
                        && expected.keySet().stream()
                                .allMatch(group -> spec.agrees(expected.get(group), found.get(group)));
    }
}
