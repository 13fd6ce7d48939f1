package dev.stichtag.training;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.stichtag.change.Refusal;
import dev.stichtag.change.Words;
import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Coverage;
import dev.stichtag.feature.Evaluator;
import dev.stichtag.feature.Moment;
import dev.stichtag.feature.Moments;
import dev.stichtag.feature.Question;
import dev.stichtag.feature.Reading;
import dev.stichtag.feature.Receipt;
import dev.stichtag.history.Reconstruction;
import dev.stichtag.history.StoredTable;
import dev.stichtag.tabular.Field;
import dev.stichtag.tabular.FileFormat;
import dev.stichtag.tabular.Line;
import dev.stichtag.tabular.TableReader;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One training set, read out a chunk of labels at a time, all from one batch of the store. */
public final class TrainingSet implements AutoCloseable {
    /** In the caveats of a label whose entity is empty. Its features are null. */
    static final String NO_ENTITY = "no_entity";

    private static final String CAVEATS = "caveats";
    private static final int FIRST_CHUNK = 32;
    private static final int LARGEST_CHUNK = 4096;
    private static final long CHUNK_CHARS = 8 << 20;
    private static final Duration CHUNK_TIME = Duration.ofSeconds(1);

    private final Moments moments;
    private final Evaluator evaluator;
    private final Moment moment;
    private final Labels layout;
    private final TableReader reader;
    private final List<Field> fields = new ArrayList<>();
    private final Lookahead lookahead;
    private int chunkSize = FIRST_CHUNK;

    TrainingSet(
            Moments moments,
            Evaluator evaluator,
            Moment moment,
            Labels layout,
            TableReader reader,
            Lookahead lookahead) {
        this.lookahead = lookahead;
        this.moments = moments;
        this.evaluator = evaluator;
        this.moment = moment;
        this.layout = layout;
        this.reader = reader;
        fields.addAll(reader.fields());
        for (Field field : Stream.concat(
                        layout.joins().stream().flatMap(join -> join.fields().stream()), Stream.of(Field.text(CAVEATS)))
                .toList()) {
            if (fields.stream().anyMatch(other -> other.name().equalsIgnoreCase(field.name()))) {
                reader.close();
                throw Refusal.invalid(
                        "invalid_labels",
                        "labels without a column " + Refusal.quote(field.name()) + ", which the training set adds",
                        "one",
                        "Rename or remove it.");
            }
            fields.add(field);
        }
    }

    /** With the same labels and recipe, gives this set again. */
    public Receipt receipt() {
        Receipt batch = moment.receipt();
        return new Receipt(
                batch.storeId(),
                batch.number(),
                batch.storedMicros(),
                batch.definitionId(),
                Receipt.Time.OF_EACH_LABEL,
                0);
    }

    public List<Field> fields() {
        return fields;
    }

    public FileFormat labelFormat() {
        return reader.format();
    }

    public long rowCount() {
        return reader.rowCount();
    }

    /** The next rows, or none at the end. */
    public List<List<@Nullable String>> next() {
        List<Labels.Label> labels = nextLabels();
        List<Map<Integer, Reading>> swept =
                labels.stream().map(label -> lookahead.next()).toList();
        long started = System.nanoTime();
        List<Long> known = layout.knownAtColumn() == null
                ? Collections.nCopies(labels.size(), moment.known())
                : moments.numbersAt(
                        moment,
                        labels.stream()
                                .map(label -> requireNonNull(label.knownAtMicros()))
                                .toList());
        List<List<@Nullable String>> rows = labels.stream()
                .<List<@Nullable String>>map(
                        label -> new ArrayList<>(label.line().cells()))
                .toList();
        List<Set<String>> caveats =
                labels.stream().<Set<String>>map(label -> new TreeSet<>()).toList();
        for (int j = 0; j < layout.joins().size() && !labels.isEmpty(); j++) {
            join(j, labels, known, swept, rows, caveats);
        }
        IntStream.range(0, rows.size())
                .forEach(i -> rows.get(i).add(caveats.get(i).isEmpty() ? null : String.join(" ", caveats.get(i))));
        // Entities differ a thousandfold in their rows, and a statement has a time limit.
        chunkSize = System.nanoTime() - started < CHUNK_TIME.toNanos()
                ? Math.min(LARGEST_CHUNK, 2 * chunkSize)
                : Math.max(1, chunkSize / 2);
        return rows;
    }

    private List<Labels.Label> nextLabels() {
        List<Labels.Label> labels = new ArrayList<>();
        for (long chars = 0; labels.size() < chunkSize && chars < CHUNK_CHARS; ) {
            Line line = reader.next();
            if (line == null) {
                break;
            }
            labels.add(layout.read(reader, line));
            chars += line.cells().stream()
                    .mapToLong(cell -> cell == null ? 8 : 32 + cell.length())
                    .sum();
        }
        return labels;
    }

    private void join(
            int index,
            List<Labels.Label> labels,
            List<Long> known,
            List<Map<Integer, Reading>> swept,
            List<List<@Nullable String>> rows,
            List<Set<String>> caveats) {
        Join join = layout.joins().get(index);
        Map<Integer, Map<Long, Coverage>> coverages = new HashMap<>();
        for (StoredTable table : join.needs().tables()) {
            coverages.put(
                    table.id(),
                    layout.knownAtColumn() == null
                            ? Map.of(moment.known(), moment.coverage(table))
                            : moments.coverages(moment.definition(), table, Set.copyOf(known)));
        }
        List<@Nullable Question> questions = new ArrayList<>();
        for (int i = 0; i < labels.size(); i++) {
            String entity = labels.get(i).entities().get(index);
            questions.add(
                    entity == null
                            ? null
                            : Question.at(entity, labels.get(i).micros(), known.get(i))
                                    .with(labels.get(i).given()));
        }
        Map<Question, Reading> readings = read(
                join,
                IntStream.range(0, labels.size())
                        .filter(i -> !swept.get(i).containsKey(index))
                        .mapToObj(questions::get)
                        .filter(Objects::nonNull)
                        .distinct()
                        .sorted(Comparator.comparing(Question::entity))
                        .toList());
        for (int i = 0; i < labels.size(); i++) {
            Question question = questions.get(i);
            if (question == null) {
                rows.get(i).addAll(Collections.nCopies(join.features().size(), null));
                caveats.get(i).add(NO_ENTITY);
                continue;
            }
            Reading reading = requireNonNullElseGet(swept.get(i).get(index), () -> readings.get(question));
            rows.get(i).addAll(reading.values());
            Function<StoredTable, Coverage> coverage = table -> requireNonNullElseGet(
                    requireNonNull(coverages.get(table.id())).get(question.known()),
                    () -> new Coverage(
                            table.name(),
                            null,
                            null,
                            null,
                            moment.coverage(table).loss(),
                            List.of(),
                            Reconstruction.NONE));
            for (Caveat caveat : reading.caveats(join.needs(), coverage, question)) {
                caveats.get(i).add(Words.of(caveat.code()));
            }
        }
    }

    /** In two halves at once, which leaves most of the pool to serving. */
    private Map<Question, Reading> read(Join join, List<Question> questions) {
        int half = questions.size() / 2;
        List<Reading> readings = Uni.join()
                .all(
                        evaluator.evaluate(join.view(), join.features(), questions.subList(0, half)),
                        evaluator.evaluate(join.view(), join.features(), questions.subList(half, questions.size())))
                .andFailFast()
                .await()
                .indefinitely()
                .stream()
                .flatMap(List::stream)
                .toList();
        return IntStream.range(0, questions.size()).boxed().collect(Collectors.toMap(questions::get, readings::get));
    }

    @Override
    public void close() {
        try (reader) {
            lookahead.close();
        }
    }
}
