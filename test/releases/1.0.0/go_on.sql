-- What the user does next: ingest, backfill, correct and seal.
SELECT counter_rate.resume_stream(stream) FROM counter_rate.streams;
CALL feed(453, 520);
SELECT counter_rate.publish('net', 'still not JSON');
SELECT counter_rate.publish('empty', '{"ts": 1740945600, "n": 9007199254740993}');
SELECT counter_rate.wait_for_stream(stream) FROM counter_rate.streams;
INSERT INTO net (ts, metric, host, value)
SELECT ts, 'cpu', host, cpu FROM readings WHERE n BETWEEN 300 AND 399;
DELETE FROM net WHERE host = 'b' AND ts >= '2025-03-03 00:50' AND ts < '2025-03-03 02:45';
SELECT counter_rate.seal_stream('net');
SELECT counter_rate.seal_stream('"Far away".ports');
CALL feed(521, 599);
SELECT counter_rate.wait_for_stream(stream) FROM counter_rate.streams;
