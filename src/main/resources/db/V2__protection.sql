-- Each change of how a column is protected. The newest row of a slot is in force; a slot without one is plain.
CREATE TABLE protection (
    id        integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch_id  bigint  NOT NULL,
    table_id  integer NOT NULL REFERENCES source_table,
    slot      text    NOT NULL,
    treatment text    NOT NULL -- 'plain', 'dropped', or 'hashed with ' and the key's fingerprint
);
