-- A gap that may have held changes of a source puts its answers in doubt, from the batch with this number on.
ALTER TABLE kafka_gap
    ADD COLUMN source_id integer REFERENCES source,
    ADD COLUMN number    bigint,
    ADD COLUMN after_us  bigint; -- the source's watermark then: what is lost was committed later
CREATE INDEX ON kafka_gap (source_id, noticed_us);
