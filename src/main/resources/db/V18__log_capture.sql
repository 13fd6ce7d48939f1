-- How far our own connector has read a source's log.
CREATE TABLE capture (
    source_id      integer PRIMARY KEY REFERENCES source,
    holder         uuid,            -- the run that may write
    step           bigint NOT NULL DEFAULT 0, -- counts its batches
    position       text,            -- the connector's offset; null until the first snapshot is whole
    tables         text[] NOT NULL DEFAULT '{}', -- the physical names of those whose snapshot is whole
    slot           text,            -- the replication slot that this store has made
    lost           text,            -- why the log no longer reaches back to the position
    problem        text,            -- why the last run ended
    retained_bytes bigint           -- the WAL that the slot keeps on the source
) WITH (fillfactor = 10);

-- The connector's record of table definitions, without which MySQL's log cannot be read.
CREATE TABLE capture_schema (
    source_id integer NOT NULL REFERENCES source,
    number    integer NOT NULL,
    record    text    NOT NULL,
    PRIMARY KEY (source_id, number)
);

-- From a batch on, where the history of a captured table starts. Null while its first snapshot is being stored.
CREATE TABLE capture_start (
    table_id integer NOT NULL,
    number   bigint  NOT NULL,
    start_us bigint,
    PRIMARY KEY (table_id, number)
);

-- A gap in the source's own log has no topic.
ALTER TABLE kafka_gap
    ALTER topic DROP NOT NULL, ALTER partition DROP NOT NULL, ALTER stored_next DROP NOT NULL, ALTER resumed_from DROP NOT NULL;

-- The batch from which a gap stands for the time in which the source was polled.
ALTER TABLE lossy_source ADD COLUMN ended_by bigint, DROP CONSTRAINT lossy_source_pkey, ADD PRIMARY KEY (source_id, number);

-- A run that is due whatever the schedule says.
ALTER TABLE reconciliation_schedule ADD COLUMN asked_us bigint;
