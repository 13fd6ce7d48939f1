-- What a grouping's index serves: 'features' reads all deltas of an entity, 'rows' finds the version of a key at an
-- instant, and 'members' finds the keys that have entered an entity.
ALTER TABLE grouping ADD COLUMN purpose text NOT NULL DEFAULT 'features';

-- A value as a part of a key's text. The twin of Keys.join.
CREATE FUNCTION key_part(canonical text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(replace(canonical, '%', '%25'), ',', '%2C');

-- An entity's text as deltas hold it. The twin of Grouping.stored, which counts UTF-16 units.
CREATE FUNCTION stored_entity(entity text) RETURNS text LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF octet_length(entity) <= 500 THEN
        RETURN entity;
    ELSIF length(regexp_replace(entity, '[\U00010000-\U0010FFFF]', '..', 'g')) <= 500 THEN
        RETURN entity;
    END IF;
    RETURN '%#' || left(encode(sha256(int4send(octet_length(entity)) || convert_to(entity, 'UTF8')), 'hex'), 32);
END $$;
