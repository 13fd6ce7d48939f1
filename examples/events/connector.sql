-- Run once in the store's database, as a superuser, after stichtag has started there. Then give the role a password.
CREATE ROLE stichtag_events LOGIN REPLICATION;
GRANT USAGE ON SCHEMA stichtag TO stichtag_events;
GRANT SELECT ON stichtag.outbox TO stichtag_events;
CREATE PUBLICATION stichtag_events FOR TABLE stichtag.outbox WITH (publish = 'insert');
