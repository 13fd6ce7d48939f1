package dev.stichtag.project;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.feature.engine.TypeChecker;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.project.yaml.Mistake;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each case makes one edit to a view with lookups and derived features, and expects one mistake with its line. */
class JoinMistakesTest {

    private static final String VIEW = """
            table: payments
            lookups:
              account: {table: accounts, key: account_id}
              owner: {table: customers, key: account.customer_id, at: booked_at}
            entity: account.customer_id
            request: {amount: numeric}
            uses: {customer: customer_id}
            time: booked_at
            features:
              volume: {value: sum(amount), sliding: [1h, 24h], where: owner.country = 'DE'}
              parts: {value: count(*), by: account.currency}
            derived:
              share: request.amount / volume_1h
              alarm: share > 0.5 and customer.is_high_risk
            """;

    private static Store postgres;

    @TempDir
    Path folder;

    @BeforeAll
    static void connect() {
        postgres = Store.connect(Stores.VERTX, DatabaseUrl.parse(Stores.migrated(), "the test's store"));
    }

    @AfterAll
    static void disconnect() {
        postgres.close();
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            table: customers | table: customer | 4 | Did you mean 'customers'?
            key: account.customer_id | key: acount.customer_id | 4 | Did you mean 'account'?
            key: account.customer_id | key: [account.customer_id, id] | 4 | by its whole key, and that of customers is [id]
            key: account.customer_id | key: memo | 4 | memo is text, and the key id is integer(64)
            key: account.customer_id | key: {id: {value: x}} | 4 | Give a value of type integer(64).
            at: booked_at | at: amount | 4 | cannot place a row in time
            at: booked_at | `at: ` | 4 | 'at' has no value
            key: account_id | key: {id: {value: 1}} | 5 | cannot be found through account
            numeric | numerc | 6 | 'numerc'
            {customer: customer_id} | {customer: [customer_id, customer_id]} | 7 | Give one value for each of id (integer(64))
            {customer: customer_id} | {customer: parts} | 7 | [parts] cannot name an entity of customer
            {customer: customer_id} | {customer: share} | 7 | share is derived, and cannot name an entity
            owner.country | owner.county | 10 | customers has no column 'county'. Did you mean 'country'?
            sum(amount) | sum(request.amount) | 10 | Request values are for the features under 'derived'.
            [1h, 24h] | [1h, 1H] | 10 | two features named volume_1h
            [1h, 24h] | [1h, soon] | 10 | 'soon' is not a length of time
            by: account.currency | by: 'array[id]' | 11 | A group cannot be named by
            count(*), by | amount, by | 11 | This value needs an aggregate
            request.amount | amount | 13 | Write request.amount.
            request.amount | request.amont | 13 | Did you mean 'amount'?
            request.amount | sum(volume_1h) | 13 | has no aggregate
            request.amount | now() | 13 | The instant asked about is as_of.
            / volume_1h | / volume_2h | 13 | v has no feature 'volume_2h'
            / volume_1h | / parts | 13 | operator does not exist: numeric / jsonb
            / volume_1h | / alarm::int | 13 | share depends on itself: v.share → v.alarm → v.share
            customer.is_high_risk | account.payments > 0 | 14 | 'account' is not among the view's 'uses'
            is_high_risk | is_hi_risk | 14 | Did you mean 'is_high_risk'?
            """)
    void mistakeIsPlaced(String from, String to, int line, String says) {
        String text = VIEW.replaceFirst(Pattern.quote(from), Matcher.quoteReplacement(to.replace('¶', '\n')));

        assertThat(check(ProjectFolder.bank(folder).view("v", text)))
                .first()
                .asString()
                .startsWith("features/v.yaml:" + line + ": ")
                .contains(says);
    }

    @Test
    void namesMatchInAnyLetterCase() {
        String shouted = VIEW.replace("account.", "ACCOUNT.")
                .replace("request.amount", "Request.Amount")
                .replace("customer.is", "Customer.IS");

        assertThat(check(ProjectFolder.bank(folder).view("v", shouted))).isEmpty();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            payments: {hash: [account_id], hash_key: '${KEY}'} | compares payments.account_id with accounts.id, and they are not hashed alike
            accounts: {drop: [customer_id]} | names the entity of the view v
            customers: {drop: [country]} | the feature v.volume_1h
            """)
    void protectionThatWouldEmptyALookupIsRefused(String tables, String says) throws IOException {
        ProjectFolder project = ProjectFolder.bank(folder).view("v", VIEW);
        project.settings("tables: {" + tables + "}");

        assertThat(check(project)).anyMatch(mistake -> mistake.message().contains(says));
    }

    private static List<Mistake> check(ProjectFolder project) {
        Mistakes mistakes = new Mistakes();
        new TypeChecker(postgres, mistakes)
                .check(Project.read(project.path(), Map.of("KEY", "k".repeat(32)), mistakes)
                        .catalog());
        return mistakes.errors();
    }
}
