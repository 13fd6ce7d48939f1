apiVersion: v3.1.0
kind: DataContract
id: ledger.transfers
version: 1.0.0
status: active
schema:
  - name: transfers
    physicalName: public.transfers
    properties:
      - name: id
        logicalType: integer
        physicalType: bigint
        primaryKey: true
        primaryKeyPosition: 1
        required: true
      - name: payer_id
        logicalType: integer
        physicalType: bigint
        required: true
      - name: payee_id
        logicalType: integer
        physicalType: bigint
        required: true
      - name: amount
        logicalType: number
        physicalType: numeric(18,2)
        required: true
      - name: booked_at
        logicalType: timestamp
        physicalType: timestamp with time zone
        required: true
