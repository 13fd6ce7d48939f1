apiVersion: v3.1.0
kind: DataContract
id: ledger.accounts
version: 1.0.0
status: active
schema:
  - name: accounts
    physicalName: public.accounts
    properties:
      - name: id
        logicalType: integer
        physicalType: bigint
        primaryKey: true
        primaryKeyPosition: 1
        required: true
      - name: overdraft_limit
        logicalType: number
        physicalType: numeric(18,2)
        required: true
