-- What a batch tells the pods' caches, and when it became visible.
ALTER TABLE batch
    ADD COLUMN touched      bytea,  -- a 32-bit hash of each entity whose timeline it changed; null if it may be any
    ADD COLUMN rewrote      boolean NOT NULL DEFAULT false, -- it changed what earlier batches had written
    ADD COLUMN committed_us bigint; -- just after its commit. Null if its pod went away first

-- The last batch number whose deltas are in window_state. Unlike an id, a number needs no lock to be final.
ALTER TABLE window_series ADD COLUMN scanned_through bigint NOT NULL DEFAULT 0;
UPDATE window_series SET scanned_through = coalesce((SELECT min(number) - 1 FROM batch WHERE id > scanned_id), (SELECT number FROM head));

-- The database's collation, as it is now. A dump takes it along, so text keeps its order in a database of another locale.
DO $$
DECLARE
    own constant jsonb := (SELECT to_jsonb(d) FROM pg_database d WHERE datname = current_database());
BEGIN
    EXECUTE 'CREATE COLLATION store_order ' || CASE own ->> 'datlocprovider'
        WHEN 'b' THEN format('(provider = builtin, locale = %L)', own ->> 'datlocale')
        WHEN 'i' THEN format('(provider = icu, locale = %L%s)', coalesce(own ->> 'datlocale', own ->> 'daticulocale'),
                             ', rules = ' || quote_literal(own ->> 'daticurules'))
        ELSE format('(lc_collate = %L, lc_ctype = %L)', own ->> 'datcollate', own ->> 'datctype') END;
END $$;

-- Runs an expression's statement for one row. What the row's values cause is a result, and fails no other row.
CREATE FUNCTION try_expression(statement text, arguments jsonb, OUT value text, OUT failure text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement INTO value USING jsonb_build_array(arguments)::text;
EXCEPTION WHEN data_exception OR feature_not_supported OR program_limit_exceeded THEN
    failure := SQLERRM;
END $$;
