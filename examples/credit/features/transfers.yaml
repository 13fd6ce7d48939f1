description: Transfers between the bank's own accounts, from both sides.
table: transfers
entity: {account_id: {payer: payer_id, payee: payee_id}}
time: booked_at
features:
  net_30d:
    value: sum(case role when 'payee' then amount else -amount end)
    sliding: 30d
  partners_90d:
    value: count(distinct case role when 'payer' then payee_id else payer_id end)
    sliding: 90d
