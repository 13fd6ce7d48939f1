CREATE SEQUENCE action_id;

-- What an operator did. A row commits with the action's first transaction, and gets its outcome when the action ends.
CREATE TABLE action (
    id      bigint PRIMARY KEY,
    at_us   bigint NOT NULL,
    name    text   NOT NULL,
    caller  text   NOT NULL,
    via     text   NOT NULL, -- 'key', a token's issuer, or 'none'
    subject text,            -- of a token
    request text   NOT NULL, -- JSON
    outcome text             -- JSON; null while it runs, and for good if its pod went away
);
