apiVersion: v3.1.0
kind: DataContract
id: ledger.postings
version: 1.0.0
status: active
schema:
  - name: postings
    physicalName: public.postings
    properties:
      - name: id
        logicalType: integer
        physicalType: bigint
        primaryKey: true
        primaryKeyPosition: 1
        required: true
      - name: account_id
        logicalType: integer
        physicalType: bigint
        required: true
      - name: amount
        logicalType: number
        physicalType: numeric(18,2)
        required: true
      - name: currency
        logicalType: string
        physicalType: text
        required: true
      - name: category
        logicalType: string
        physicalType: text
        required: true
      - name: counterparty
        logicalType: string
        physicalType: text
        required: true
      - name: status
        logicalType: string
        physicalType: text
        required: true
      - name: value_date
        logicalType: date
        physicalType: date
        required: true
      - name: booked_at
        logicalType: timestamp
        physicalType: timestamp with time zone
        required: true
