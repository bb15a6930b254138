
-- This comes last.  A query locks a view and then this table, so replacing a
-- view after it could deadlock with one.
ALTER TABLE counter_rate_storage.stream ADD COLUMN gauges text[];
