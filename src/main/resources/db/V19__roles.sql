-- With roles, a row is indexed once for each, and the entity's columns are those of one role after the other.
ALTER TABLE grouping ADD COLUMN roles text[] NOT NULL DEFAULT '{}';

-- For reconciliation: a JSON array of the most frequent texts, which come in their order. Those with equal keys count as one.
CREATE FUNCTION most_frequent(texts text[], keys anyarray, most int) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(jsonb_agg(texts[first] ORDER BY times DESC, first), '[]')::text
    FROM (SELECT min(place)::int AS first, count(*) AS times FROM unnest(keys) WITH ORDINALITY k (key, place)
          GROUP BY key ORDER BY times DESC, first LIMIT most) top
$$;
