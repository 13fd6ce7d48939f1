description: A current account's conduct. Credits are positive, and amounts are in euros at the rate of their value date.
table: postings
entity: account_id
zone: Europe/Berlin
lookups:
  account: {table: accounts, key: account_id}
  rate: {table: rates, key: {currency: currency}, latest: {rate_date: value_date}}
features:
  balance:
    value: sum(round(amount * rate.eur, 2))
    where: status = 'booked'
  value_dated_balance:
    value: sum(round(amount * rate.eur, 2))
    where: status = 'booked'
    time: value_date
    cumulative: true
  overdraft_limit: max(account.overdraft_limit)

  average_balance_90d: {over: timeline, value: avg(balance), sliding: 90d}
  lowest_balance_90d: {over: timeline, value: min(balance), sliding: 90d}
  highest_balance_90d: {over: timeline, value: max(balance), sliding: 90d}
  days_overdrawn_90d: {over: timeline, value: count(*), where: balance < 0, every: 1d, sliding: 90d}
  seconds_over_limit_30d: {over: timeline, value: seconds(), where: balance + overdraft_limit < 0, sliding: 30d}

  credit_turnover:
    value: sum(amount)
    where: status = 'booked' and amount > 0
    time: value_date
    sliding: [1mo, 12mo]
  last_salaries:
    value: last(amount, 3)
    where: category = 'salary'
    time: value_date
    cumulative: true
  cash_7d: {value: sum(-amount), where: category = 'cash', time: booked_at, sliding: 7d}
  cash_week_before: {value: sum(-amount), where: category = 'cash', time: booked_at, sliding: 7d, offset: 7d}
  recent_spend:
    value: sum(-amount)
    where: status = 'booked' and amount < 0 and currency = 'EUR'
    time: booked_at
    half_life: 7d
    sliding: 90d
  foreign_spend_90d:
    value: sum(round(-amount * rate.eur, 2))
    where: status = 'booked' and currency <> 'EUR'
    time: value_date
    sliding: 90d
  top_categories_90d: {value: "top(category, 3)", time: booked_at, sliding: 90d}
  largest_payee_90d: {value: "min_by(counterparty, amount)", where: currency = 'EUR', time: booked_at, sliding: 90d}
  gambled_90d: {value: bool_or(category = 'gambling'), time: booked_at, sliding: 90d}
  reversals_90d:
    over: changes
    value: count(*)
    where: status = 'reversed' and before.status = 'booked'
    sliding: 90d
derived:
  limit_used: round(greatest(-balance, 0) / nullif(overdraft_limit, 0), 2)
outcomes:
  defaulted:
    description: The account goes over its limit by more than 500 euros.
    over: timeline
    value: bool_or(balance + overdraft_limit < -500)
    within: 90d
