package dev.stichtag.history.erasure;

import static dev.stichtag.harness.Event.account;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoreText;
import dev.stichtag.harness.TestPod;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The example bank with its subject, and a customer whose key and texts occur nowhere by chance. */
final class Customers {
    static final long KEY = 987_654_321_012_345L;
    static final String MARKER = "quillfeather";
    static final String UNAVAILABLE = "__debezium_unavailable_value";
    static final String SUBJECT = """
            subjects:
              customer:
                table: customers
                erase: all
                owns:
                  accounts: {by: customer_id, erase: all}
                  payments: {by: account_id, of: accounts, erase: [memo, counterparty]}
            """;

    private Customers() {}

    static ProjectFolder bank(Path folder) {
        return ProjectFolder.bank(folder)
                .settings(SUBJECT)
                .view(
                        "owner",
                        "table: accounts\nentity: customer_id\nfeatures: {accounts: count(*), state: max(status)}")
                .view("currency", "table: accounts\nentity: currency\nfeatures: {accounts: count(*)}")
                .view("holder", """
                        table: payments
                        lookups:
                          account: {table: accounts, key: account_id}
                        entity: account.customer_id
                        features:
                          total: sum(amount)
                          daily: {value: sum(amount), time: booked_at, tumbling: 1d}
                        """);
    }

    static Event payment(String op, long seconds, long id, long account, @Nullable String memo) {
        return Event.payment(op, seconds, id, account, "10.00", "settled").with("memo", memo);
    }

    /** The marked customer has the accounts 1 and 2, and customer 18 has account 3. */
    static List<Event> ledger() {
        return List.of(
                Event.customer("c", 1, KEY, "low").with("name", MARKER),
                Event.customer("u", 2, KEY, "high").with("name", MARKER),
                Event.customer("c", 3, 18, "low"),
                account("c", 4, 1, KEY),
                account("c", 5, 2, KEY),
                account("c", 6, 3, 18),
                payment("c", 7, 101, 1, "rent " + MARKER).with("counterparty", MARKER + " ltd"),
                payment("u", 8, 101, 1, MARKER).with("counterparty", MARKER + " ltd"),
                payment("c", 9, 102, 2, MARKER),
                Event.of(
                        "payments",
                        "d",
                        10,
                        102,
                        payment("c", 9, 102, 2, MARKER).row()),
                payment("c", 11, 103, 3, "rent of eighteen"));
    }

    static void assertGone(TestPod pod) {
        assertThat(StoreText.tablesWith(pod.services().store(), MARKER))
                .as("the marker text")
                .isEmpty();
        assertThat(StoreText.tablesWith(pod.services().store(), Long.toString(KEY)))
                .as("the marker key")
                .isEmpty();
    }
}
