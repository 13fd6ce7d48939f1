-- Derived: a row whenever one of these instants of a table with imported versions becomes an earlier one.
CREATE TABLE reconstruction (
    table_id    integer NOT NULL,
    batch_id    bigint  NOT NULL,
    earliest_us bigint, -- its oldest imported version
    start_us    bigint, -- the oldest version of an import that has ended
    stream_us   bigint, -- its oldest change from the log, or its first snapshot: later imported versions do not count
    snapshot_us bigint  -- its first snapshot or poll, where imported rows end
);
CREATE INDEX ON reconstruction (table_id);

-- The column since which each row of an append-only table was known.
CREATE TABLE known_since (
    table_id     integer PRIMARY KEY REFERENCES source_table,
    identity     text    NOT NULL, -- of the column, across contract versions
    zone         text    NOT NULL,
    done_through text COLLATE "C", -- the last key dated back, of those stored before the declaration
    done         boolean NOT NULL
);
