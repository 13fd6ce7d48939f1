-- Outgoing events, in the layout that Debezium's outbox event router expects. A transaction deletes the rows that it
-- inserts, so the table stays empty and the connector reads them from the log.
CREATE TABLE outbox (
    id            uuid PRIMARY KEY,
    aggregatetype text NOT NULL, -- chooses the topic
    aggregateid   text NOT NULL, -- the record's key
    type          text NOT NULL,
    payload       text NOT NULL  -- JSON
);
