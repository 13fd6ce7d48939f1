description: What the card-fraud model reads.
entities: {card.id: card_id}
versions:
  1:
    card: [status, risk_tier]
    card_activity: [payments_1h, amount_to_average, seconds_since_last, new_counterparty]
    customer_spend: [volume_eur_24h, chargebacks]
