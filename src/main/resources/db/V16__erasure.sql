-- Erasure, holds and retention: the only work that changes stored records.

-- What is kept of an erased key or entity is its hash under this secret.
CREATE TABLE erasure_secret (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    secret   bytea   NOT NULL
);
INSERT INTO erasure_secret (secret) VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

CREATE FUNCTION keyed_hash(secret bytea, plain text) RETURNS bytea LANGUAGE sql STABLE PARALLEL SAFE
    RETURN substr(sha256(secret || convert_to(plain, 'UTF8')), 1, 16);

CREATE TABLE hold (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject     text,
    key         text,    -- until it is lifted
    key_hash    bytea,
    table_id    integer REFERENCES source_table,
    reason      text   NOT NULL,
    caller      text   NOT NULL,
    placed_us   bigint NOT NULL,
    lifted_us   bigint,
    lifted_by   text
);
CREATE INDEX ON hold (key_hash) WHERE lifted_us IS NULL;

-- How a table's rows lead to a subject, as it was declared when an erasure started. Its id is a hash of all the subject's.
CREATE TABLE erasure_link (
    id         bigint PRIMARY KEY,
    parent_id  bigint,
    table_id   integer NOT NULL REFERENCES source_table,
    by_columns text[]  NOT NULL, -- they hold the owner: the key of the parent's row, or without a parent the row's own
    owner_keys text[]  NOT NULL, -- the comparison key of each
    columns    text[]            -- null for whole rows
);

-- Of a subject, or else of a table's dropped columns.
CREATE TABLE erasure (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject      text,
    key          text,    -- until it is done
    key_hash     bytea,
    table_id     integer REFERENCES source_table,
    columns      text[],
    reason       text   NOT NULL,
    caller       text   NOT NULL,
    requested_us bigint NOT NULL,
    ended_us     bigint,
    state        text   NOT NULL DEFAULT 'planned',
    hold_id      bigint REFERENCES hold,
    records      jsonb  NOT NULL DEFAULT '{}', -- how many it has changed, by table
    link_id      bigint,                       -- the subject's own, once it has started
    key_sought   boolean NOT NULL DEFAULT false, -- it came from an export, and its key is still to be found by its hash
    done_through text COLLATE "C"              -- the last key without the dropped columns
);
CREATE INDEX ON erasure (key_hash);
CREATE INDEX ON erasure (id) WHERE state <> 'done';

-- What is left to do: to find the rows that name an owner, or to erase a row.
CREATE TABLE erasure_task (
    erasure_id bigint  NOT NULL,
    link_id    bigint  NOT NULL,
    is_row     boolean NOT NULL,
    name       text COLLATE "C" NOT NULL
);
CREATE UNIQUE INDEX ON erasure_task (erasure_id, is_row, link_id, name);

-- From an instant on, an owner is an erased subject's, or with erasure 0 somebody else's. Its first row holds before, too.
CREATE TABLE erased_owner (
    link_id    bigint NOT NULL,
    from_us    bigint NOT NULL,
    erasure_id bigint NOT NULL,
    hash       bytea  NOT NULL,
    PRIMARY KEY (link_id, hash, from_us)
);

-- From an instant on, the versions of a row that name an owner are erased.
CREATE TABLE erased_row (
    link_id    bigint NOT NULL,
    from_us    bigint NOT NULL,
    erasure_id bigint NOT NULL,
    hash       bytea  NOT NULL,
    owner_hash bytea  NOT NULL,
    PRIMARY KEY (link_id, hash, owner_hash)
);

-- The answers that say "erased": those as of [from_us, until_us), under batches before until_number. The scope is a
-- grouping with an entity's hash, or minus a table's id with that of a key, or of '%' for any.
CREATE TABLE erasure_mark (
    from_us      bigint  NOT NULL,
    until_us     bigint  NOT NULL,
    until_number bigint  NOT NULL,
    scope        integer NOT NULL,
    hash         bytea   NOT NULL,
    kind         text    NOT NULL, -- it concerns 'rows', 'changes', or both where versions have 'expired'
    PRIMARY KEY (scope, hash, kind)
);

-- What retention keeps of a table.
CREATE TABLE horizon (
    table_id     integer PRIMARY KEY REFERENCES source_table,
    versions_us  bigint, -- versions that had ended by then are dropped
    rows_us      bigint, -- and rows whose by_column is earlier
    by_column    text,
    first_number bigint  NOT NULL DEFAULT 0, -- the oldest batch that answers
    moved_us     bigint  NOT NULL DEFAULT 0,
    passing      boolean NOT NULL DEFAULT false, -- a pass over the table's keys is due or under way
    done_through text COLLATE "C"
);

ALTER TABLE protection ADD COLUMN purged boolean NOT NULL DEFAULT false; -- an erasure of the values from before is planned
ALTER TABLE grouping ADD COLUMN pruned boolean NOT NULL DEFAULT false;   -- no receipt needs it, and it is empty
ALTER TABLE window_state ADD COLUMN stale boolean NOT NULL DEFAULT false; -- its entries rest on values that are erased
CREATE INDEX ON window_state (series_id, entity) WHERE stale;
CREATE INDEX ON batch (number) WHERE rewrote;
