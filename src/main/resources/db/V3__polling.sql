-- How far each polled table is read. A row changes in the batch that stores the page which it counts as read.
CREATE TABLE poll_cursor (
    table_id         integer PRIMARY KEY REFERENCES source_table,
    -- Rises with every change of the cursor. A pod that read an older one may not store its page.
    step             bigint  NOT NULL DEFAULT 0,
    -- The table, key and column that the cursor was made for. With others, the table is read anew.
    method           text,
    -- The source's clock at the start of the last complete pass.
    passed_us        bigint,
    -- The newest updated_at, or the Change Tracking version, at that start; and when a pass first found it.
    mark             bigint,
    mark_found_us    bigint,
    -- The pass under way, if there is one, and the place of the last row that it has stored, as a JSON array.
    phase            text,
    pass_start_us    bigint,
    pass_mark        bigint,
    place            text    NOT NULL DEFAULT '[]',
    -- By the store's clock.
    ended_us         bigint,
    failing_since_us bigint,
    failure          text,
    warnings         text    NOT NULL DEFAULT '[]'
);
