package dev.stichtag.change;

/** What an Avro record calls its schema. Apicurio has two series of ids, and Confluent's are ids of content. */
public record SchemaId(Series series, long number) {
    public enum Series {
        GLOBAL,
        CONTENT
    }

    @Override
    public String toString() {
        return Long.toString(number);
    }
}
