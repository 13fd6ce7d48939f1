package dev.stichtag.cli.client;

import dev.stichtag.files.Field;
import dev.stichtag.value.Words;
import java.io.BufferedReader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A table that the service sends as JSON lines: a head with its fields, an array of texts for each row, and an end. */
public final class TableLines {
    private final BufferedReader lines;
    private final String ifCutOff;
    private final JsonValue head;
    private JsonValue last;

    public TableLines(BufferedReader lines, String ifCutOff) {
        this.lines = lines;
        this.ifCutOff = ifCutOff;
        head = Client.nextLine(lines, ifCutOff);
        last = head;
    }

    public JsonValue head() {
        return head;
    }

    public List<Field> fields() {
        return head.get("fields").items().stream()
                .map(field -> new Field(
                        field.get("name").text(),
                        Words.parse(Field.Kind.class, field.get("kind").text()),
                        (int) field.get("scale").number()))
                .toList();
    }

    /** Null at the end. */
    public @Nullable List<@Nullable String> next() {
        last = Client.nextLine(lines, ifCutOff);
        if (!last.get("end").isNull()) {
            return null;
        }
        List<@Nullable String> cells = new ArrayList<>();
        last.items().forEach(cell -> cells.add((String) cell.value()));
        return cells;
    }

    /** Once {@link #next} has given null. */
    public JsonValue end() {
        return last;
    }
}
