apiVersion: apps/v1
kind: Deployment
metadata:
  name: stichtag
spec:
  template:
    spec:
      volumes:
        - name: project
          configMap:
            items:
              - {key: stichtag.yaml, path: stichtag.yaml}
              - {key: contracts.bank.accounts.odcs.yaml, path: contracts/bank/accounts.odcs.yaml}
              - {key: contracts.bank.customers.odcs.yaml, path: contracts/bank/customers.odcs.yaml}
              - {key: contracts.bank.payments.odcs.yaml, path: contracts/bank/payments.odcs.yaml}
              - {key: features.account.yaml, path: features/account.yaml}
              - {key: features.account_activity.yaml, path: features/account_activity.yaml}
              - {key: features.customer.yaml, path: features/customer.yaml}
