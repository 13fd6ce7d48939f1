-- History and entity indexes in a packed form. This sets the tables of the form before aside, and HistoryUpgrade moves
-- their rows.

-- Every read and every batch of earlier releases goes through "head". Without it, they can neither answer nor write.
ALTER TABLE head RENAME TO newest_batch;

CREATE OR REPLACE FUNCTION known_floor(n bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT CASE
        WHEN h.number <= n THEN 9223372036854775807
        WHEN h.number - n > 20000 THEN 0
        ELSE (SELECT min(b.id - 1) FROM stichtag.batch b WHERE b.number > n) END
    FROM stichtag.newest_batch h);
END $$;

DO $$
DECLARE
    each record;
BEGIN
    FOR each IN SELECT relname FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'i')
            AND relname ~ '^(history|delta)(_[0-9]+(_.*)?|_pkey|_(transaction|position|entity).*)?$' LOOP
        EXECUTE format('ALTER TABLE %I RENAME TO %I', each.relname, left('old_' || each.relname, 63));
    END LOOP;
END $$;

-- History ------------------------------------------------------------------------------------------------------------

-- What many records have in common. Its id is a hash of the rest, so an id means the same in every store and at all times.
CREATE TABLE layout (
    id             bigint PRIMARY KEY,
    contract_id    integer NOT NULL,
    slots          text[]  NOT NULL, -- the names of row_values, in their order
    before_slots   text[],           -- those of before_values: of an update what it changed, of a delete all but the key
    unavailable    text[]  NOT NULL, -- the slots that the connector left out as unchanged
    kafka_topic    text,
    physical_table text,             -- the partition or shard, if the record names one
    form           text    NOT NULL, -- 'half' or 'split' for a half of an update, else 'whole'
    seen           text              -- of a repair: the source transactions that its snapshot saw
);

-- Packed texts, as ByteWriter writes them. Each starts with a number of seven bits to a byte, lowest first: 0 for null,
-- 1 for the record's key, 2 + 2 × length for UTF-8, or 3 + 2 × length for a text of the symbols 0-9 - : . T Z and comma,
-- in half a byte each.
CREATE FUNCTION unpack(packed bytea, key text DEFAULT '') RETURNS text[] LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    bytes constant bytea := packed || '';
    texts text[] := '{}';
    at integer := 0;
    head bigint;
    shift integer;
    size integer;
BEGIN
    WHILE at < length(bytes) LOOP
        head := 0;
        shift := 0;
        LOOP
            head := head | ((get_byte(bytes, at) & 127)::bigint << shift);
            at := at + 1;
            EXIT WHEN get_byte(bytes, at - 1) < 128;
            shift := shift + 7;
        END LOOP;
        size := head / 2 - 1;
        IF size < 0 THEN
            texts := array_append(texts, CASE WHEN head = 1 THEN key END);
        ELSIF head % 2 = 0 THEN
            texts := array_append(texts, convert_from(substr(bytes, at + 1, size), 'UTF8'));
            at := at + size;
        ELSE
            texts := array_append(texts, translate(left(encode(substr(bytes, at + 1, (size + 1) / 2), 'hex'), size), 'abcdef', '-:.TZ,'));
            at := at + (size + 1) / 2;
        END IF;
    END LOOP;
    RETURN texts;
END $$;

-- A record's values, by slot.
CREATE FUNCTION row_of(layout_id bigint, row_values bytea, key text) RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT jsonb_object(slots, unpack(row_values, key)) FROM layout WHERE id = layout_id);

-- By which rows are found that have some values.
CREATE FUNCTION hashes_of(texts text[]) RETURNS integer[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(SELECT hashtext(t) FROM unnest(texts) t WHERE t IS NOT NULL);

-- Ten successive transactions share an index entry, and a higher number goes to the index's end, where pages fill up.
CREATE FUNCTION transaction_group(transaction text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN chr(48 + least(octet_length(transaction), 70)) || left(transaction, -1);

-- Sorts by event time, and then by position. The twin of TimeOrder.
CREATE FUNCTION time_order(event_us bigint, place bytea) RETURNS bytea LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN int8send(event_us # (-9223372036854775807 - 1)) || coalesce(place, '');

-- Stays empty. Each table's records are in history_<table id>, which inherits these columns and copies the indexes.
CREATE TABLE history (
    batch_id      bigint  NOT NULL,
    event_us      bigint  NOT NULL,
    layout_id     bigint  NOT NULL,
    seq           integer NOT NULL, -- counts a key's records in order of arrival; two writers cannot take the same
    op            "char"  NOT NULL,
    origin        "char"  NOT NULL,
    top           boolean NOT NULL, -- it ranked above, and was no older than, every earlier record of its key
    partial       boolean NOT NULL, -- its layout has unavailable slots
    key           text COLLATE "C" NOT NULL, -- '%' for a truncate
    position      bytea,
    delay_us      numeric NOT NULL, -- from the event time to the ingestion time. Short ones take less than a bigint
    transaction   text COLLATE "C",
    details       bytea   NOT NULL, -- packed: Kafka's partition and offset, and its number in its transaction
    before_values bytea   NOT NULL, -- packed
    row_values    bytea   NOT NULL, -- packed
    PRIMARY KEY (key, seq)
);
CREATE INDEX ON history (transaction_group(transaction)) WHERE transaction IS NOT NULL;
-- The two halves of a key change find each other by position.
CREATE INDEX ON history (position) WHERE op = 'd';
CREATE INDEX ON history (position) WHERE op = 'c' AND partial;
-- Only the rows with many versions pay for these two, by which a part of their history is found.
CREATE INDEX ON history (key, time_order(event_us, position)) WHERE (seq > 64) IS TRUE;
CREATE INDEX ON history (key, (CASE WHEN origin = 'l' THEN position END)) WHERE (seq > 64) IS TRUE;

-- Derived: the keys that may have a row after a truncate, and before the next. The key '%' says that the list is whole.
CREATE TABLE key_since_truncate (
    table_id     integer NOT NULL,
    truncate_seq integer NOT NULL,
    key          text COLLATE "C" NOT NULL,
    PRIMARY KEY (table_id, truncate_seq, key)
);

-- Puts a view in place, unless it is. One whose columns change is made anew, with the rights that were granted on it.
CREATE FUNCTION install_view(name text, query text) RETURNS void LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
DECLARE
    note constant text := 'Kept by stichtag. ' || encode(sha256(convert_to(query, 'UTF8')), 'hex');
    old constant regclass := to_regclass(quote_ident(name));
    grants text;
BEGIN
    IF obj_description(old, 'pg_class') = note THEN
        RETURN;
    END IF;
    BEGIN
        EXECUTE format('CREATE OR REPLACE VIEW %I AS %s', name, query);
    EXCEPTION WHEN invalid_table_definition THEN
        SELECT string_agg(format('GRANT SELECT ON %I TO %s;', name, coalesce(nullif(a.grantee, 0)::regrole::text, 'PUBLIC')), '')
        INTO grants FROM pg_class, aclexplode(relacl) a WHERE oid = old AND a.privilege_type = 'SELECT';
        EXECUTE format('DROP VIEW %1$I; CREATE VIEW %1$I AS %2$s; %3$s', name, query, grants);
    END;
    EXECUTE format('COMMENT ON VIEW %I IS %L', name, note);
END $$;

-- Entity indexes (all derived) ---------------------------------------------------------------------------------------

-- A batch writes its deltas here, in a few wide rows. The three arrays have one element for each entity.
CREATE TABLE unsealed_delta (
    batch_id    bigint    NOT NULL,
    grouping_id integer   NOT NULL,
    bucket      integer   NOT NULL, -- a hash of each of its entities
    entities    text[] COLLATE "C" NOT NULL,
    entering    boolean[] NOT NULL, -- whether a row enters the entity
    deltas      bytea[]   NOT NULL  -- as DeltaCodec writes them
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
ALTER TABLE unsealed_delta ALTER deltas SET STORAGE EXTERNAL;
CREATE INDEX ON unsealed_delta (grouping_id, bucket, batch_id);

-- Stays empty, like history. The sealer moves deltas to delta_<grouping id>, where a row holds many of one entity.
CREATE TABLE delta (
    first_number bigint  NOT NULL, -- the lowest and the highest of their batches
    last_number  bigint  NOT NULL,
    entered      bigint,           -- the first batch in which a row enters the entity
    is_full      boolean NOT NULL, -- it is merged with no other
    entity       text COLLATE "C" NOT NULL,
    highest      text[] COLLATE "C", -- in an index of referrers: for each column, the greatest text that a row has
    deltas       bytea   NOT NULL  -- deflated
);
ALTER TABLE delta ALTER deltas SET STORAGE EXTERNAL;
CREATE INDEX ON delta (entity, last_number);
CREATE INDEX ON delta (last_number);

-- The upgrade --------------------------------------------------------------------------------------------------------

-- How far each table of the form before is copied, and then how far the copy is read back.
CREATE TABLE upgrade (
    kind          text    NOT NULL, -- 'history' or 'delta'
    id            integer NOT NULL,
    file          oid,              -- of the old table; its blocks are counted in this one
    copied_blocks bigint  NOT NULL DEFAULT 0,
    copied_rows   bigint  NOT NULL DEFAULT 0,
    copied_digest bigint  NOT NULL DEFAULT 0,
    checked       boolean NOT NULL DEFAULT false,
    PRIMARY KEY (kind, id)
);
INSERT INTO upgrade (kind, id) SELECT 'history', id FROM source_table UNION ALL SELECT 'delta', id FROM grouping;

CREATE FUNCTION finish_upgrade() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    each record;
BEGIN
    FOR each IN SELECT * FROM upgrade LOOP
        ASSERT each.checked;
        EXECUTE format('DROP TABLE old_%s_%s', each.kind, each.id);
    END LOOP;
    DROP TABLE upgrade, old_history, old_delta, rollup_chunk, rollup;
    DROP FUNCTION stored_entity, finish_upgrade;
END $$;

DO $$
DECLARE
    each record;
BEGIN
    FOR each IN SELECT * FROM upgrade LOOP
        EXECUTE format('CREATE TABLE %1$s_%2$s (LIKE %1$s INCLUDING INDEXES) INHERITS (%1$s)', each.kind, each.id);
    END LOOP;
    IF NOT FOUND THEN
        PERFORM finish_upgrade();
    END IF;
END $$;
