-- The training set of examples/credit, from the source's history tables. PostgreSQL and DuckDB both run it, in the zone Europe/Berlin.
-- Instants are seconds, and a version holds in [since, until).
WITH label AS MATERIALIZED (
    SELECT account_id, t, extract(epoch FROM to_timestamp(t) - interval '1 month')::bigint AS month_ago,
           extract(epoch FROM to_timestamp(t) - interval '12 months')::bigint AS year_ago, t - 90 * 86400 AS quarter_ago FROM labels),
rate AS (
    SELECT currency, rate_date, eur, since, lead(rate_date) OVER w AS next_date, lead(since) OVER w AS next_since
    FROM rates WINDOW w AS (PARTITION BY currency ORDER BY rate_date)),
-- A posting is converted anew when a rate for its value date is published.
posting AS MATERIALIZED (
    SELECT id, account_id, amount, p.currency, category, counterparty, status, booked_at, round(amount * eur, 2) AS in_eur,
           extract(epoch FROM value_date::timestamptz)::bigint AS valued_at, greatest(p.since, r.since) AS since,
           CASE WHEN next_date <= value_date THEN least(until, next_since) ELSE until END AS until
    FROM postings p JOIN rate r ON r.currency = p.currency AND rate_date <= value_date
    WHERE (next_date IS NULL OR next_date > value_date OR next_since > p.since) AND r.since < until),
opened AS (SELECT account_id, min(since) AS opened_at FROM postings GROUP BY account_id),
step AS MATERIALIZED (
    SELECT account_id, opened_at, moved_at AS since, coalesce(lead(moved_at) OVER w, 9999999999) AS until,
           sum(sum(amount)) OVER w AS balance, sum(sum(granted)) OVER w AS granted
    FROM (SELECT account_id, since AS moved_at, in_eur AS amount, 0 AS granted FROM posting WHERE status = 'booked'
          UNION ALL SELECT account_id, until, -in_eur, 0 FROM posting WHERE status = 'booked'
          UNION ALL SELECT id, since, 0, overdraft_limit FROM accounts
          UNION ALL SELECT id, until, 0, -overdraft_limit FROM accounts) move JOIN opened USING (account_id)
    WHERE moved_at < 9999999999 GROUP BY account_id, opened_at, moved_at WINDOW w AS (PARTITION BY account_id ORDER BY moved_at)),
timeline AS (
    SELECT account_id, t, sum(balance * seconds) / sum(seconds) AS average, min(balance) AS lowest, max(balance) AS highest,
           max(granted) FILTER (WHERE until > t) AS granted,
           coalesce(sum(least(until, t) - greatest(since, opened_at, t - 30 * 86400)) FILTER (WHERE balance + granted < 0 AND until > t - 30 * 86400), 0) AS over_limit
    FROM (SELECT step.*, t, least(until, t) - greatest(since, opened_at, quarter_ago) AS seconds
          FROM label JOIN step USING (account_id) WHERE since <= t AND until > greatest(opened_at, quarter_ago)) held GROUP BY account_id, t),
red_day AS (
    SELECT account_id, day_end FROM step, (SELECT extract(epoch FROM d::timestamptz)::bigint AS day_end
        FROM generate_series(timestamp '2025-01-01', timestamp '2026-07-02', interval '1 day') days (d)) ends
    WHERE balance < 0 AND day_end > since AND day_end <= until),
red AS (SELECT account_id, t, count(*) AS red_days FROM label JOIN red_day USING (account_id) WHERE day_end > quarter_ago AND day_end <= t GROUP BY account_id, t),
bad AS (SELECT DISTINCT account_id, t FROM label JOIN step USING (account_id) WHERE balance + granted < -500 AND until > t AND since <= t + 90 * 86400),
totals AS (
    SELECT account_id, t, sum(in_eur) FILTER (WHERE status = 'booked') AS balance, sum(in_eur) FILTER (WHERE status = 'booked' AND valued_at <= t) AS dated,
           sum(amount) FILTER (WHERE status = 'booked' AND amount > 0 AND valued_at > month_ago AND valued_at <= t) AS month_in,
           sum(amount) FILTER (WHERE status = 'booked' AND amount > 0 AND valued_at > year_ago AND valued_at <= t) AS year_in
    FROM label JOIN posting USING (account_id) WHERE since <= t AND until > t GROUP BY account_id, t),
salaries AS (
    SELECT account_id, t, array_to_string((array_agg(amount ORDER BY valued_at DESC))[1:3], ',') AS salaries
    FROM label JOIN posting USING (account_id) WHERE category = 'salary' AND since <= t AND until > t AND valued_at <= t GROUP BY account_id, t),
lately AS MATERIALIZED (SELECT posting.*, t, quarter_ago FROM label JOIN posting USING (account_id) WHERE since <= t AND until > t AND booked_at > quarter_ago),
conduct AS (
    SELECT account_id, t, sum(-amount) FILTER (WHERE category = 'cash' AND booked_at > t - 7 * 86400) AS cash,
           sum(-amount) FILTER (WHERE category = 'cash' AND booked_at > t - 14 * 86400 AND booked_at <= t - 7 * 86400) AS cash_before,
           sum(-amount::float8 * power(2, (booked_at - t)::float8 / (7 * 86400))) FILTER (WHERE status = 'booked' AND amount < 0 AND currency = 'EUR') AS spend,
           min(amount) FILTER (WHERE currency = 'EUR') AS largest, bool_or(category = 'gambling') AS gambled
    FROM lately GROUP BY account_id, t),
payee AS (SELECT account_id, t, min(counterparty) AS payee FROM lately JOIN conduct USING (account_id, t) WHERE amount = largest AND currency = 'EUR' GROUP BY account_id, t),
habits AS (
    SELECT account_id, t, array_to_string((array_agg(category ORDER BY times DESC, category))[1:3], ',') AS habits
    FROM (SELECT account_id, t, category, count(*) AS times FROM lately GROUP BY account_id, t, category) counted GROUP BY account_id, t),
abroad AS (
    SELECT account_id, t, sum(-in_eur) AS abroad FROM label JOIN posting USING (account_id)
    WHERE currency <> 'EUR' AND status = 'booked' AND since <= t AND until > t AND valued_at > quarter_ago AND valued_at <= t GROUP BY account_id, t),
reversals AS (
    SELECT account_id, t, count(*) AS reversals FROM label JOIN postings USING (account_id) WHERE status = 'reversed' AND since > quarter_ago AND since <= t GROUP BY account_id, t),
sides AS (
    SELECT account_id, t, sum(amount) FILTER (WHERE booked_at > t - 30 * 86400) AS net, count(DISTINCT partner) AS partners
    FROM label JOIN (SELECT payer_id AS account_id, payee_id AS partner, -amount AS amount, booked_at FROM transfers
                     UNION ALL SELECT payee_id, payer_id, amount, booked_at FROM transfers) side USING (account_id)
    WHERE booked_at > quarter_ago AND booked_at <= t GROUP BY account_id, t)
SELECT balance, coalesce(dated, 0) AS dated, granted, average, lowest, highest, coalesce(red_days, 0) AS red_days, over_limit, coalesce(month_in, 0) AS month_in,
       coalesce(year_in, 0) AS year_in, salaries, coalesce(cash, 0) AS cash, coalesce(cash_before, 0) AS cash_before, coalesce(spend, 0) AS spend,
       coalesce(abroad, 0) AS abroad, habits, payee, gambled, coalesce(reversals, 0) AS reversals,
       floor(greatest(-balance, 0) * 100 / granted + 0.5) / 100 AS limit_used, bad.t IS NOT NULL AS defaulted, coalesce(net, 0) AS net, coalesce(partners, 0) AS partners
FROM label JOIN totals USING (account_id, t) JOIN timeline USING (account_id, t) LEFT JOIN red USING (account_id, t) LEFT JOIN bad USING (account_id, t)
LEFT JOIN salaries USING (account_id, t) LEFT JOIN conduct USING (account_id, t) LEFT JOIN payee USING (account_id, t) LEFT JOIN habits USING (account_id, t)
LEFT JOIN abroad USING (account_id, t) LEFT JOIN reversals USING (account_id, t) LEFT JOIN sides USING (account_id, t)
ORDER BY label.t, label.account_id
