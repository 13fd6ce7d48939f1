-- With roles, a row is indexed once for each, and the entity's columns are those of one role after the other.
ALTER TABLE grouping ADD COLUMN roles text[] NOT NULL DEFAULT '{}';

-- For reconciliation: a JSON array of the most frequent texts, which come in their order. Those with equal keys count as one.
CREATE FUNCTION most_frequent(texts text[], keys anyarray, most int) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(jsonb_agg(texts[first] ORDER BY times DESC, first), '[]')::text
    FROM (SELECT min(place)::int AS first, count(*) AS times FROM unnest(keys) WITH ORDINALITY k (key, place)
          GROUP BY key ORDER BY times DESC, first LIMIT most) top
$$;

-- For reconciliation: the sum of summands that halve with each half-life before an edge, or without an edge their average.
CREATE FUNCTION decayed(summands numeric[], times_us bigint[], edge_us bigint, half_life_us bigint) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN edge_us IS NULL THEN sum(summand * weight) / sum(weight) ELSE coalesce(sum(summand * weight), 0) END
    FROM (SELECT summand, power(2, greatest((time_us - coalesce(edge_us, max(time_us) OVER ()))::numeric(40, 20) / half_life_us, -900)) AS weight
          FROM unnest(summands, times_us) r (summand, time_us)) weighted
$$;
