-- One way to index one table under one contract version. Its documents_<id> and texts_<id> are derived from history, in
-- the background. One that is no longer in force stays, for receipts.
CREATE TABLE search_index (
    id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    table_id    integer NOT NULL REFERENCES source_table,
    contract_id integer NOT NULL REFERENCES contract,
    catalog_id  integer NOT NULL REFERENCES catalog,
    name        text    NOT NULL,
    text        text[]  NOT NULL,
    language    text    NOT NULL,
    filters     text[]  NOT NULL,
    supersedes  boolean NOT NULL,
    through     bigint  NOT NULL DEFAULT 0, -- the last batch number that it reflects; 0 until it is built
    pass_to     bigint,                     -- the number to which a pass over all keys is bringing it
    pass_key    text COLLATE "C"            -- the last key of that pass so far
) WITH (fillfactor = 30);

-- The index that answers to a name from a batch on. The first of a name also answers for the batches before it.
CREATE TABLE search_definition (
    name     text    NOT NULL,
    number   bigint  NOT NULL,
    index_id integer NOT NULL REFERENCES search_index,
    PRIMARY KEY (name, number)
);

-- The vectors that one model gave for the texts of the indexes of one name. They are in vectors_<id>, which needs pgvector.
CREATE TABLE vector_space (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text    NOT NULL,
    model      text    NOT NULL,
    characters integer NOT NULL, -- how much of a text is embedded
    probe      text    NOT NULL  -- the vector of a fixed sentence, which tells the model from another of its name
);

-- The space that answers to a name from a batch on.
CREATE TABLE vector_definition (
    name     text    NOT NULL,
    number   bigint  NOT NULL,
    space_id integer NOT NULL REFERENCES vector_space,
    PRIMARY KEY (name, number)
);

-- From a batch on, a space has the vectors of an index's texts up to this one.
CREATE TABLE vector_progress (
    space_id integer NOT NULL,
    index_id integer NOT NULL,
    number   bigint  NOT NULL,
    text_id  bigint  NOT NULL,
    PRIMARY KEY (space_id, index_id, number)
);

-- Why the vectors of a name do not advance, so that every pod can say it.
CREATE TABLE vector_problem (
    name    text PRIMARY KEY,
    problem text NOT NULL
);
