-- Every version of a feature set that a pod has started with.
CREATE TABLE feature_set (
    reference text PRIMARY KEY, -- name@version, in lower case
    members   text[] NOT NULL   -- each as view:feature
);

-- A read on which a model decided. Its values are not stored, since the receipt gives them again.
CREATE TABLE decision (
    recorded_us   bigint NOT NULL,
    number        bigint NOT NULL, -- of the receipt's batch
    as_of_us      bigint NOT NULL,
    result_us     bigint,
    erased_us     bigint,
    to_check      boolean NOT NULL, -- one of its names may be an erased subject's
    id            text COLLATE "C" PRIMARY KEY,
    model         text,
    caller        text   NOT NULL,
    via           text   NOT NULL,
    subject       text,
    receipt       text   NOT NULL,
    sent_hash     bytea  NOT NULL, -- keyed, of the body as it was sent
    table_ids     integer[] NOT NULL, -- those that it read
    -- An erasure empties the rest.
    values_digest bytea,
    names         bytea[], -- keyed hashes of its entities and excluded keys, as erased_owner and erased_row have them
    request       text,    -- JSON
    result        text     -- JSON
);
CREATE INDEX ON decision (recorded_us, id);
CREATE INDEX ON decision USING gin (names);
CREATE INDEX ON decision (id) WHERE to_check;
