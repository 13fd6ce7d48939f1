package dev.stichtag.search;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.ValiditySpan;
import dev.stichtag.project.contract.Column;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Digest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Writes an index's two relations. A document is a {@link ValiditySpan} with its filters' values and the digest of its text. Each
 * text is stored, parsed and embedded once, however many rows and versions have it.
 */
final class Documents {
    /** Bounds the size of one statement. */
    private static final int CHARACTERS_AT_ONCE = 4_000_000;

    private Documents() {}

    private record Document(ValiditySpan span, String text, String digest, boolean cut) {
        ValiditySpan.Content content() {
            return span.content();
        }
    }

    static void create(Batch batch, StoredIndex index) {
        batch.execute("""
                CREATE TABLE %1$s (
                    id bigint PRIMARY KEY, first_number bigint NOT NULL, indexed_us bigint NOT NULL,
                    digest uuid NOT NULL UNIQUE, words tsvector NOT NULL, text text NOT NULL);
                CREATE INDEX ON %1$s USING gin (words) WITH (gin_pending_list_limit = 256);
                CREATE TABLE %2$s (
                    from_us bigint NOT NULL, first_number bigint NOT NULL, until_us bigint, until_number bigint, end_number bigint,
                    digest uuid NOT NULL, seq integer NOT NULL, deleted_seq integer, unknown boolean NOT NULL, cut boolean NOT NULL,
                    key text COLLATE "C" NOT NULL) WITH (fillfactor = 85);
                CREATE INDEX ON %2$s (digest, key, from_us);
                CREATE INDEX ON %2$s (from_us) WHERE unknown;
                CREATE INDEX ON %2$s (from_us) WHERE cut""".formatted(index.texts(), index.documents()));
        for (Column filter : index.filters()) {
            batch.execute("ALTER TABLE %1$s ADD %2$s %3$s; CREATE INDEX ON %1$s (%2$s)"
                    .formatted(index.documents(), index.slot(filter), filterType(filter.type())));
        }
    }

    private static String filterType(ColumnType type) {
        return SqlTypes.name(type) + (type.kind() == ColumnType.Kind.TEXT ? " COLLATE \"C\"" : "");
    }

    /** The SQL for whether the document {@code d} is the row at an instant, as known at a batch. */
    static String visible(String micros, String number) {
        return """
                (d.from_us <= %1$s AND d.first_number <= %2$s AND (d.end_number <= %2$s) IS NOT TRUE
                 AND (d.until_us <= %1$s AND d.until_number <= %2$s) IS NOT TRUE)""".formatted(micros, number);
    }

    /** @param passFrom the first batch of a pass over all keys, whose pages each have spans of any of its batches */
    static void write(Batch batch, StoredIndex index, List<ValiditySpan> spans, @Nullable Long passFrom) {
        List<Document> begun = new ArrayList<>();
        List<Document> ended = new ArrayList<>();
        of(index, spans).forEach(document -> (document.span.firstNumber() == null ? ended : begun).add(document));
        // By ctid, so that no plan can do anything but probe the index.
        times(ended).run(batch, """
                UPDATE %1$s d SET until_us = coalesce(r.until_us, d.until_us), until_number = coalesce(r.until_number, d.until_number),
                                  end_number = r.end_number
                FROM <rows>, LATERAL (SELECT ctid AS place FROM %1$s WHERE digest = r.digest::uuid AND key = r.key
                                      AND from_us = r.from_us AND end_number IS NULL OFFSET 0) old
                WHERE d.ctid = old.place""".formatted(index.documents()));
        begun.sort(Comparator.comparingLong(document -> requireNonNull(document.span.firstNumber())));
        insertTexts(batch, index, begun, passFrom);
        insert(batch, index, begun);
    }

    private static List<Document> of(StoredIndex index, List<ValiditySpan> spans) {
        List<Document> documents = new ArrayList<>();
        for (ValiditySpan span : spans) {
            if (span.content().deletedSeq() == null || index.index().supersedes()) {
                String whole = SearchText.join(
                        span.content().values().subList(0, index.index().text().size()));
                String text = SearchText.start(whole, SearchText.MAX_CHARACTERS);
                if (!text.isEmpty() || span.content().unknown()) {
                    documents.add(new Document(span, text, Digest.hex(text), text.length() < whole.length()));
                }
            }
        }
        return documents;
    }

    /** Removes every document that has the key and the text of one of these spans, and returns their digests. */
    static List<UUID> remove(Batch batch, StoredIndex index, List<ValiditySpan> spans) {
        return times(of(index, spans)).run(batch, """
                DELETE FROM %1$s WHERE ctid = ANY(ARRAY(SELECT d.place FROM (SELECT DISTINCT digest, key FROM <rows>) r,
                    LATERAL (SELECT ctid AS place FROM %1$s WHERE digest = r.digest::uuid AND key = r.key OFFSET 0) d)) RETURNING digest""".formatted(index.documents())).stream()
                .map(row -> row.getUUID(0))
                .toList();
    }

    /** Of these, and returns them. The newest text only becomes empty, so that no later one takes its number. */
    static List<UUID> removeUnusedTexts(Batch batch, StoredIndex index, Set<UUID> digests) {
        UUID[] unused = batch.list(
                        row -> row.getUUID(0),
                        "SELECT g FROM unnest($1::uuid[]) g WHERE NOT EXISTS (SELECT FROM " + index.documents()
                                + " WHERE digest = g OFFSET 0)",
                        (Object) digests.toArray(UUID[]::new))
                .toArray(UUID[]::new);
        batch.send(
                "UPDATE %1$s SET digest = gen_random_uuid(), words = '', text = '' WHERE id = (SELECT max(id) FROM %1$s) AND digest = ANY($1)"
                        .formatted(index.texts()),
                (Object) unused);
        batch.send("DELETE FROM " + index.texts() + " WHERE digest = ANY($1)", (Object) unused);
        return List.of(unused);
    }

    private static BulkRows<Document> times(List<Document> documents) {
        return new BulkRows<>(documents)
                .text("digest", Document::digest)
                .text("key", document -> document.content().key())
                .bigint("from_us", document -> document.content().fromMicros())
                .bigint("until_us", document -> document.span.untilMicros())
                .bigint("until_number", document -> document.span.untilNumber())
                .bigint("end_number", document -> document.span.endNumber());
    }

    private static void insert(Batch batch, StoredIndex index, List<Document> documents) {
        BulkRows<Document> rows = times(documents)
                .bigint("first_number", document -> document.span.firstNumber())
                .integer("seq", document -> document.content().seq())
                .integer("deleted_seq", document -> document.content().deletedSeq())
                .flag("unknown", document -> document.content().unknown())
                .flag("cut", Document::cut);
        StringBuilder filters = new StringBuilder();
        int place = index.index().text().size();
        for (Column filter : index.filters()) {
            int column = place++;
            rows.text(
                    index.slot(filter),
                    document -> stored(filter, document.content().values().get(column)));
            filters.append(", ").append(SqlTypes.fromText(index.slot(filter), filter.type()));
        }
        rows.run(batch, """
                INSERT INTO %s
                SELECT from_us, first_number, until_us, until_number, end_number, digest::uuid, seq, deleted_seq, unknown, cut, key%s
                FROM <rows>""".formatted(index.documents(), filters));
    }

    /** A filter's value as documents hold it. */
    static @Nullable String stored(Column filter, @Nullable String canonical) {
        return canonical != null && filter.type().kind() == ColumnType.Kind.TEXT
                ? EntityIndex.stored(filter.keyOf(canonical))
                : canonical;
    }

    private static void insertTexts(Batch batch, StoredIndex index, List<Document> documents, @Nullable Long passFrom) {
        Set<String> seen = new HashSet<>();
        List<Document> some = new ArrayList<>();
        int characters = 0;
        for (Document document : documents) {
            if (!document.text.isEmpty() && seen.add(document.digest)) {
                some.add(document);
                characters += document.text.length();
            }
            if (characters >= CHARACTERS_AT_ONCE) {
                insertDistinct(batch, index, some, passFrom);
                some = new ArrayList<>();
                characters = 0;
            }
        }
        insertDistinct(batch, index, some, passFrom);
    }

    /** A text's {@code first_number} is at most that of any later text, so the first without a vector speaks for all. */
    private static void insertDistinct(
            Batch batch, StoredIndex index, List<Document> documents, @Nullable Long passFrom) {
        new BulkRows<>(documents)
                .bigint("first_number", document -> passFrom == null ? document.span.firstNumber() : passFrom)
                .text("digest", Document::digest)
                .text("text", Document::text)
                .text("folded", document -> SearchText.fold(document.text))
                .run(batch, """
                        INSERT INTO %1$s
                        SELECT (SELECT coalesce(max(id), 0) FROM %1$s) + row_number() OVER (), first_number, micros(now()),
                               digest::uuid, to_tsvector(%2$s, folded), text
                        FROM <rows> WHERE NOT EXISTS (SELECT FROM %1$s t WHERE t.digest = r.digest::uuid OFFSET 0)""".formatted(index.texts(), index.language()));
    }
}
