-- Null where the service has decided by itself, or before this was kept.
ALTER TABLE quarantine_decision ADD caller text;
