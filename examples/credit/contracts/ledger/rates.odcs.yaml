apiVersion: v3.1.0
kind: DataContract
id: ledger.rates
version: 1.0.0
status: active
schema:
  - name: rates
    physicalName: public.rates
    properties:
      - name: currency
        logicalType: string
        physicalType: text
        primaryKey: true
        primaryKeyPosition: 1
        required: true
      - name: rate_date
        logicalType: date
        physicalType: date
        primaryKey: true
        primaryKeyPosition: 2
        required: true
      - name: eur
        logicalType: number
        physicalType: numeric(12,4)
        required: true
