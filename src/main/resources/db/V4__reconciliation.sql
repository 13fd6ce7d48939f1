-- The commit time up to which all that will arrive has arrived. Unlike the watermark, a lost change does not hold it.
ALTER TABLE source ADD COLUMN reached_us bigint;

-- Derived: the entities that a repair has touched.
CREATE TABLE repair_mark (
    at_us       bigint  NOT NULL,
    batch_id    bigint  NOT NULL,
    grouping_id integer NOT NULL,
    entity      text COLLATE "C" NOT NULL
);
CREATE INDEX ON repair_mark (grouping_id, entity, at_us);

-- Every scheduled run up to this time has been made.
CREATE TABLE reconciliation_schedule (
    source_id integer PRIMARY KEY REFERENCES source,
    done_us   bigint NOT NULL
);

-- A run keeps its snapshot in unlogged tables named staged_<run id>_…, which go when it ends.
CREATE TABLE reconciliation (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id   integer NOT NULL REFERENCES source,
    scheduled   boolean NOT NULL,
    dry_run     boolean NOT NULL,
    forced      boolean NOT NULL,
    state       text    NOT NULL,
    started_us  bigint  NOT NULL,
    alive_us    bigint  NOT NULL, -- when its pod last reported; the end, once it has ended
    report      text    NOT NULL  -- JSON
);
CREATE UNIQUE INDEX ON reconciliation (source_id) WHERE state = 'running';
CREATE INDEX ON reconciliation (source_id, id);

CREATE TABLE difference (
    run_id   bigint  NOT NULL REFERENCES reconciliation,
    id       bigint GENERATED ALWAYS AS IDENTITY,
    table_id integer NOT NULL,
    key      text COLLATE "C", -- of a row that differs
    content  text    NOT NULL, -- JSON
    PRIMARY KEY (run_id, id)
);
