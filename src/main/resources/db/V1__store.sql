-- Records are appended and never changed. What is marked "derived" follows from the records and can be rebuilt.
-- Times are microseconds since 1970 UTC. "batch_id" names the transaction that wrote a row; batch.number orders them.

-- Batches ------------------------------------------------------------------------------------------------------------

CREATE SEQUENCE batch_id;

-- A batch locks this row to take its number and holds it until it commits, so numbers are in commit order.
CREATE TABLE head (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    store_id  uuid    NOT NULL DEFAULT gen_random_uuid(),
    number    bigint  NOT NULL DEFAULT 0,
    stored_us bigint  NOT NULL DEFAULT 0
) WITH (fillfactor = 10);
INSERT INTO head DEFAULT VALUES;

CREATE TABLE batch (
    id        bigint PRIMARY KEY,
    number    bigint NOT NULL UNIQUE,
    stored_us bigint NOT NULL UNIQUE
);

CREATE TABLE lease (
    name     text   PRIMARY KEY,
    holder   uuid   NOT NULL,
    until_us bigint NOT NULL
);

-- Sources, contracts and definitions ---------------------------------------------------------------------------------

CREATE TABLE source (
    id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name        text NOT NULL UNIQUE,
    streamed_us bigint, -- the newest commit read from Kafka
    pushed_us   bigint, -- the newest commit pushed over HTTP
    vouched_us  bigint, -- up to which a sender says that it has pushed everything
    holding     text    -- why the watermark is not further
) WITH (fillfactor = 10);

-- A source that has been polled since a batch. Its history stays lossy, even once it is streamed.
CREATE TABLE lossy_source (
    source_id integer PRIMARY KEY REFERENCES source,
    number    bigint NOT NULL,
    loss      text   NOT NULL
);

CREATE TABLE source_table (
    id        integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id integer NOT NULL REFERENCES source,
    name      text    NOT NULL UNIQUE
);

-- The contract and view files of a project.
CREATE TABLE catalog (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch_id bigint NOT NULL,
    digest   text   NOT NULL UNIQUE,
    content  text   NOT NULL
);

CREATE TABLE contract (
    id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch_id    bigint  NOT NULL,
    table_id    integer NOT NULL REFERENCES source_table,
    version     text    NOT NULL,
    fingerprint text    NOT NULL,
    catalog_id  integer NOT NULL REFERENCES catalog,
    UNIQUE (table_id, version)
);

-- A column that arrives and that no contract version declares.
CREATE TABLE drift (
    contract_id integer NOT NULL REFERENCES contract,
    column_name text    NOT NULL,
    batch_id    bigint  NOT NULL,
    PRIMARY KEY (contract_id, column_name)
);

-- A catalog in force from a batch on, and the grouping that serves each of its views.
CREATE TABLE definition (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    number     bigint  NOT NULL UNIQUE,
    catalog_id integer NOT NULL REFERENCES catalog,
    groupings  text    NOT NULL
);

-- History ------------------------------------------------------------------------------------------------------------

-- Stays empty. Each table's records are in history_<table id>, which inherits these columns and copies the indexes.
CREATE TABLE history (
    batch_id        bigint  NOT NULL,
    event_us        bigint  NOT NULL,
    ingestion_us    bigint  NOT NULL,
    kafka_offset    bigint,
    kafka_partition integer,
    seq             integer NOT NULL, -- counts a key's records in order of arrival; two writers cannot take the same
    contract_id     integer NOT NULL,
    op              "char"  NOT NULL,
    origin          "char"  NOT NULL,
    top             boolean NOT NULL, -- it ranked above, and was no older than, every earlier record of its key
    key             text COLLATE "C" NOT NULL, -- '%' for a truncate
    position        bytea,
    transaction     text COLLATE "C",
    kafka_topic     text,
    row_values      json    NOT NULL,
    unavailable     json,
    seen            text, -- of a repair: the source transactions that its snapshot saw
    PRIMARY KEY (key, seq)
);
CREATE INDEX ON history (transaction) WHERE transaction IS NOT NULL;
-- The two halves of a key change find each other by position.
CREATE INDEX ON history (position) WHERE op = 'd';
CREATE INDEX ON history (position) WHERE op = 'c' AND unavailable IS NOT NULL;

CREATE TABLE epoch (
    source_id integer NOT NULL REFERENCES source,
    start_us  bigint  NOT NULL,
    batch_id  bigint  NOT NULL,
    PRIMARY KEY (source_id, start_us)
);

-- Derived: a row whenever a table's oldest change, or its oldest observation, becomes an older one.
CREATE TABLE history_start (
    source_id integer NOT NULL,
    table_id  integer NOT NULL,
    observed  boolean NOT NULL,
    start_us  bigint  NOT NULL,
    batch_id  bigint  NOT NULL
);
CREATE INDEX ON history_start (source_id, table_id, start_us);

CREATE TABLE marker (
    commit_us   bigint  NOT NULL,
    batch_id    bigint  NOT NULL,
    source_id   integer NOT NULL,
    ended       boolean NOT NULL,
    transaction text COLLATE "C" NOT NULL,
    counts      jsonb,
    PRIMARY KEY (source_id, commit_us, transaction, ended)
);

CREATE TABLE kafka_offset (
    topic       text    NOT NULL,
    partition   integer NOT NULL,
    next_offset bigint,
    owner       uuid    NOT NULL,
    PRIMARY KEY (topic, partition)
) WITH (fillfactor = 30);

-- Offsets that Kafka no longer had when we came to read them.
CREATE TABLE kafka_gap (
    topic        text    NOT NULL,
    partition    integer NOT NULL,
    stored_next  bigint  NOT NULL,
    resumed_from bigint  NOT NULL,
    noticed_us   bigint  NOT NULL
);

-- Quarantine ---------------------------------------------------------------------------------------------------------

CREATE TABLE quarantine (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch_id        bigint NOT NULL,
    digest          bytea  NOT NULL UNIQUE,
    table_id        integer,
    key             text COLLATE "C",
    cause           text   NOT NULL,
    detail          text   NOT NULL,
    event_us        bigint,
    position        bytea,
    transaction     text COLLATE "C",
    row_values      json, -- as far as they could be read
    kafka_topic     text,
    kafka_partition integer,
    kafka_offset    bigint,
    kafka_ms        bigint,
    headers         text   NOT NULL,
    record_key      bytea,
    record_value    bytea
);
CREATE INDEX ON quarantine (table_id, key, event_us);
CREATE INDEX ON quarantine (transaction) WHERE transaction IS NOT NULL;

CREATE TABLE quarantine_decision (
    quarantine_id bigint PRIMARY KEY REFERENCES quarantine,
    batch_id      bigint NOT NULL,
    decision      text   NOT NULL,
    reason        text   NOT NULL
);

-- Derived: the answers on which a quarantined record casts doubt. The scope is a grouping, or minus a table's id.
CREATE TABLE doubt (
    quarantine_id bigint  NOT NULL,
    event_us      bigint  NOT NULL,
    batch_id      bigint  NOT NULL,
    closed_by     bigint  NOT NULL DEFAULT 0, -- the batch of the decision
    scope         integer NOT NULL,
    entity        text COLLATE "C" NOT NULL,
    PRIMARY KEY (quarantine_id, scope, entity)
);
CREATE INDEX ON doubt (scope, entity, closed_by, event_us);

-- Derived: how many records wait in the quarantine. Table 0 stands for none.
CREATE TABLE quarantine_count (
    table_id integer NOT NULL,
    cause    text    NOT NULL,
    waiting  bigint  NOT NULL,
    PRIMARY KEY (table_id, cause)
);

-- Deltas and rollups (all derived) -----------------------------------------------------------------------------------

-- A table's changes, arranged by an entity. Views with the same entity share one.
CREATE TABLE grouping (
    id            integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    table_id      integer NOT NULL REFERENCES source_table,
    contract_id   integer NOT NULL REFERENCES contract,
    catalog_id    integer NOT NULL REFERENCES catalog,
    entity        text[]  NOT NULL,
    columns       text[]  NOT NULL,
    built_through text COLLATE "C", -- the last key whose history is in it, until it is ready
    ready         boolean NOT NULL DEFAULT false,
    needed_us     bigint  NOT NULL, -- when a pod last said that it serves from it
    retired_after bigint            -- the last batch number that it reflects
);

-- Stays empty, like history. A row of delta_<grouping id> is one step of one key's timeline. When a late record
-- changes a step, the old one is appended again with sign -1.
CREATE TABLE delta (
    batch_id   bigint   NOT NULL,
    at_us      bigint   NOT NULL, -- from when the step shows in rows
    event_us   bigint   NOT NULL,
    before_us  bigint,            -- the event time of the version before
    seq        integer  NOT NULL, -- of the change; negative for a truncate
    before_seq integer,
    sign       smallint NOT NULL,
    was        smallint NOT NULL, -- the row before: 0 none, 1 alive here, 2 deleted here, 3 alive in another entity
    becomes    smallint NOT NULL, -- the row after: 0 not here, 1 alive here, 2 deleted here
    op         "char",            -- null unless it is a change of this entity
    appended   boolean  NOT NULL, -- a live row at the end of its timeline, in a batch that took nothing back
    entity     text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    position   bytea,
    before     jsonb,
    after      jsonb
);
CREATE INDEX ON delta (entity, batch_id);

-- The running count and sum of one feature for one busy entity, over the deltas up to a batch id.
CREATE TABLE rollup (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    grouping_id    integer NOT NULL,
    entity         text COLLATE "C" NOT NULL,
    feature        text COLLATE "C" NOT NULL,
    through_id     bigint  NOT NULL DEFAULT 0,
    through_number bigint  NOT NULL DEFAULT 0,
    latest_us      bigint  NOT NULL DEFAULT 0,
    UNIQUE (grouping_id, entity, feature)
);

CREATE TABLE rollup_chunk (
    rollup_id    bigint    NOT NULL REFERENCES rollup ON DELETE CASCADE,
    start_us     bigint    NOT NULL,
    count_before numeric   NOT NULL DEFAULT 0,
    sum_before   numeric   NOT NULL DEFAULT 0,
    count_within numeric   NOT NULL,
    sum_within   numeric   NOT NULL,
    instants     bigint[]  NOT NULL,
    counts       bigint[]  NOT NULL,
    sums         numeric[] NOT NULL,
    PRIMARY KEY (rollup_id, start_us)
) WITH (toast_tuple_target = 8000);

-- Watermarks and windows ---------------------------------------------------------------------------------------------

CREATE TABLE watermark (
    source_id    integer NOT NULL,
    number       bigint  NOT NULL,
    watermark_us bigint  NOT NULL,
    held         jsonb, -- by table id, the watermarks of tables that stay behind
    forced       text,  -- the operator's reason
    PRIMARY KEY (source_id, number)
);
CREATE INDEX ON watermark (source_id, watermark_us, number);

-- The windows of one tumbling definition. They close no earlier than the batch that first put it in force.
CREATE TABLE window_series (
    id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    fingerprint text   NOT NULL UNIQUE,
    number      bigint NOT NULL,
    scanned_id  bigint NOT NULL DEFAULT 0 -- the last batch id whose deltas are in window_state
);

-- Derived: each window that any delta has touched. It is due until its revisions are up to date.
CREATE TABLE window_state (
    start_us  bigint  NOT NULL,
    end_us    bigint  NOT NULL,
    first_id  bigint  NOT NULL,
    series_id integer NOT NULL,
    due       boolean NOT NULL,
    entity    text COLLATE "C" NOT NULL,
    PRIMARY KEY (series_id, entity, start_us)
);
CREATE INDEX ON window_state (series_id, end_us) WHERE due;

-- Entry 1 of a window is its closing. Each later entry is a late change: a revision, or a listing against a frozen value.
CREATE TABLE window_entry (
    id         bigint GENERATED ALWAYS AS IDENTITY,
    batch_id   bigint  NOT NULL,
    start_us   bigint  NOT NULL,
    end_us     bigint  NOT NULL,
    known      bigint  NOT NULL, -- the value is the window's as of visible_us, from the batches up to this number
    visible_us bigint  NOT NULL,
    series_id  integer NOT NULL,
    entry      integer NOT NULL,
    entity     text COLLATE "C" NOT NULL,
    value      text,
    causes     text, -- JSON: [key, seq] of each late change
    failure    text, -- why the value could not be computed
    PRIMARY KEY (series_id, entity, start_us, entry)
);
CREATE INDEX ON window_entry (series_id, id) WHERE entry > 1;

-- Functions ----------------------------------------------------------------------------------------------------------

CREATE FUNCTION micros(t timestamptz) RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
RETURN (extract(epoch FROM t) * 1000000)::bigint;

CREATE FUNCTION instant(us bigint) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_timestamp(us / 1000000) + (us % 1000000) * interval '1 microsecond';

-- Every visible batch with an id up to the result has a number up to n. It spares a look-up for nearly every row.
CREATE FUNCTION known_floor(n bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT CASE
        WHEN h.number <= n THEN 9223372036854775807
        WHEN h.number - n > 20000 THEN 0
        ELSE (SELECT min(b.id - 1) FROM stichtag.batch b WHERE b.number > n) END
    FROM stichtag.head h);
END $$;

-- The start of the window that lies so many windows after the one that holds t. Windows count from Monday, 2001-01-01.
CREATE FUNCTION window_start(t timestamptz, months integer, seconds bigint, zone text, shift integer)
RETURNS timestamptz LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    origin constant timestamp := '2001-01-01';
    length constant interval := make_interval(secs => seconds);
    wall timestamp := t AT TIME ZONE zone;
    start timestamptz;
BEGIN
    -- The hour that autumn repeats is two windows, not one.
    IF months = 0 AND seconds <= 3600 THEN
        RETURN date_bin(length, t, origin AT TIME ZONE zone) + shift * length;
    ELSIF months = 0 THEN
        wall := date_bin(length, wall, origin) + shift * length;
    ELSE
        wall := origin + make_interval(months =>
            (floor(((extract(year FROM wall) - 2001) * 12 + extract(month FROM wall) - 1) / months)::integer + shift) * months);
    END IF;
    start := wall AT TIME ZONE zone;
    -- Of a boundary that occurs twice, PostgreSQL picks the second.
    IF (start - interval '1 hour') AT TIME ZONE zone = wall THEN
        RETURN start - interval '1 hour';
    END IF;
    RETURN start;
END $$;

-- As percentile_cont, but in exact decimals.
CREATE FUNCTION percentile(sorted numeric[], fraction numeric) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    place constant numeric := 1 + fraction * (cardinality(sorted) - 1);
    below constant numeric := sorted[floor(place)];
    above constant numeric := sorted[ceil(place)];
BEGIN
    RETURN CASE WHEN below = above THEN below ELSE below + (place - floor(place)) * (above - below) END;
END $$;
