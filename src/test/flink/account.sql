-- Current rows and the bank's account view, in PostgreSQL. It keeps no history.
CREATE TABLE changes (
    id BIGINT, account_id BIGINT, counterparty STRING, amount DECIMAL(18, 2), status STRING, memo STRING,
    booked_at TIMESTAMP_LTZ(6), PRIMARY KEY (id) NOT ENFORCED
) WITH (
    'connector' = 'kafka', 'topic' = '${topic}', 'properties.bootstrap.servers' = '${kafka}',
    'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset',
    'format' = 'debezium-json', 'debezium-json.timestamp-format.standard' = 'ISO-8601');

CREATE TABLE payments (
    id BIGINT, account_id BIGINT, counterparty STRING, amount DECIMAL(18, 2), status STRING, memo STRING,
    booked_at TIMESTAMP(6), PRIMARY KEY (id) NOT ENFORCED
) WITH (
    'connector' = 'jdbc', 'url' = '${store}?reWriteBatchedInserts=true', 'username' = '${user}', 'password' = '${password}',
    'table-name' = 'payments', 'sink.buffer-flush.max-rows' = '5000');

CREATE TABLE account (
    account_id BIGINT, balance DECIMAL(38, 2), payments BIGINT, largest_payment DECIMAL(18, 2), counterparties BIGINT,
    PRIMARY KEY (account_id) NOT ENFORCED
) WITH (
    'connector' = 'jdbc', 'url' = '${store}?reWriteBatchedInserts=true', 'username' = '${user}', 'password' = '${password}',
    'table-name' = 'account', 'sink.buffer-flush.max-rows' = '5000');

EXECUTE STATEMENT SET BEGIN
    INSERT INTO payments SELECT id, account_id, counterparty, amount, status, memo, CAST(booked_at AS TIMESTAMP(6)) FROM changes;
    INSERT INTO account
    SELECT account_id, COALESCE(SUM(amount) FILTER (WHERE status = 'settled'), 0), COUNT(*), MAX(amount), COUNT(DISTINCT counterparty)
    FROM changes GROUP BY account_id;
END
