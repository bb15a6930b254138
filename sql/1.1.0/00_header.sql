\echo Use "ALTER EXTENSION counter_rate UPDATE" to load this file. \quit
