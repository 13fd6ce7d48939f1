package dev.stichtag.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.harness.ProjectFolder;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("unit")
class SubjectMistakesTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {table: custmers, erase: all}                                                         | Did you mean 'customers'?
            {table: customers}                                                                    | 'erase' is missing for customers
            {table: customers, erase: [id]}                                                       | id is part of the key of customers
            {table: customers, erase: [nme]}                                                      | Did you mean 'name'?
            {table: customers, erase: all, owns: {accounts: {erase: all}}}                        | 'by' needs a column of accounts for each of [id]
            {table: customers, erase: all, owns: {accounts: {by: currency, erase: all}}}          | Name the column that holds that key
            {table: customers, erase: all, owns: {customers: {by: id, erase: all}}}               | The ownership of customers is a cycle
            {table: customers, erase: all, owns: {payments: {by: id, of: accounts, erase: all}}}  | The subject does not own accounts
            {table: customers, erase: all, owns: {payments: {by: id, of: accounts, erase: all}, accounts: {by: id, of: payments, erase: all}}} | is a cycle through
            """)
    void subjectIsRefusedWithItsPlace(String subject, String message) {
        ProjectFolder project = ProjectFolder.bank(folder).settings("subjects: {customer: " + subject + "}");
        assertThatThrownBy(project::load)
                .hasMessageContaining("stichtag.yaml:6")
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            6d                          | account_activity.returns_7d (features/account_activity.yaml:15) needs 7 day(s)
            {age: 400d, by: booked_at}  | account.balance (features/account.yaml:4) needs all
            {age: 400d, by: memo}       | no date or timestamp
            {by: booked_at}             | 'age' is missing
            0                           | That would keep nothing
            """)
    void retentionIsRefusedWithTheFeaturesThatNeedMore(String retain, String message) {
        ProjectFolder project = ProjectFolder.bank(folder).settings("tables: {payments: {retain: " + retain + "}}");
        assertThatThrownBy(project::load)
                .hasMessageContaining("stichtag.yaml:6")
                .hasMessageContaining(message);
    }

    @Test
    void tableCanNameItsOwnerInSeveralColumns() {
        Subject subject = ProjectFolder.bank(folder)
                .settings(
                        "Subjects: {account: {Table: ACCOUNTS, erase: ALL, owns: {payments: [{by: account_id, erase: MEMO}, {by: id, erase: all}]}}}")
                .load()
                .subjects()
                .get("account");
        assertThat(subject.rows()
                        .all()
                        .map(rows ->
                                rows.table().name() + " " + rows.by().get(0).name() + " " + rows.columns()))
                .containsExactly("accounts id null", "payments account_id [memo]", "payments id null");
    }
}
