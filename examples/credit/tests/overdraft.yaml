description: A weekend abroad takes an account over its limit, until the payment is reversed.
changes:
  - {at: 2026-03-01T00:00:00Z, table: accounts, insert: {id: 1, overdraft_limit: 500}}
  - at: 2026-03-01T00:00:00Z
    table: rates
    insert:
      - {currency: EUR, rate_date: 2026-01-01, eur: 1}
      - {currency: USD, rate_date: 2026-02-27, eur: 0.90}
  - at: 2026-03-01T00:00:00Z
    table: postings
    insert: {id: 1, account_id: 1, amount: 300, currency: EUR, category: salary, counterparty: employer,
             status: booked, value_date: 2026-02-27, booked_at: 2026-03-01T00:00:00Z}
  # A Sunday has no rate, so Friday's holds.
  - at: 2026-03-02T00:00:00Z
    table: postings
    insert: {id: 2, account_id: 1, amount: -2000, currency: USD, category: travel, counterparty: hotel,
             status: booked, value_date: 2026-03-01, booked_at: 2026-03-02T00:00:00Z}
  - {at: 2026-03-04T00:00:00Z, table: postings, update: {id: 2, status: reversed}}
expect:
  - view: account
    entity: 1
    as_of: 2026-03-01T12:00:00Z
    values: {balance: 300, last_salaries: [300], defaulted: true}
  - view: account
    entity: 1
    as_of: 2026-03-05T00:00:00Z
    values:
      balance: 300
      average_balance_90d: -600
      lowest_balance_90d: -1500
      days_overdrawn_90d: 2
      seconds_over_limit_30d: 172800
      reversals_90d: 1
      defaulted: false
