--
-- PostgreSQL database dump
--


-- Dumped from database version 15.20 (Debian 15.20-0+deb12u1)
-- Dumped by pg_dump version 15.20 (Debian 15.20-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: Far away; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA "Far away";


ALTER SCHEMA "Far away" OWNER TO postgres;

--
-- Name: counter_rate; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS counter_rate WITH SCHEMA public;


--
-- Name: EXTENSION counter_rate; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION counter_rate IS 'increases and rates of counters, and streams that ingest them';


--
-- Name: feed(integer, integer); Type: PROCEDURE; Schema: public; Owner: postgres
--

CREATE PROCEDURE public.feed(IN low integer, IN high integer)
    LANGUAGE sql
    AS $$
    SELECT counter_rate.publish('net', (to_jsonb(r) || '{"dc": "east"}')::text)
    FROM readings r WHERE n BETWEEN low AND high ORDER BY n, host;
    SELECT counter_rate.publish('"Far away".ports', format('if,port=1 octets=%su %s',
        (18446744073709000000 + 2001 * n) % 18446744073709551616, 1740945600 + 60 * n))
    FROM generate_series(low, high) n;
$$;


ALTER PROCEDURE public.feed(IN low integer, IN high integer) OWNER TO postgres;

--
-- Name: new_stream(text); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.new_stream(name text) RETURNS regclass
    LANGUAGE sql
    RETURN counter_rate.create_stream(name, counters => '{n}'::text[]);


ALTER FUNCTION public.new_stream(name text) OWNER TO postgres;

--
-- Name: ports; Type: FOREIGN TABLE; Schema: Far away; Owner: alice
--

CREATE FOREIGN TABLE "Far away".ports (
    ts timestamp with time zone,
    metric text,
    port text,
    labels jsonb,
    series_id bigint,
    value numeric
)
SERVER counter_rate_streams;


ALTER FOREIGN TABLE "Far away".ports OWNER TO alice;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: s2_chores; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s2_chores (
    subject bigint NOT NULL,
    kind "char" NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s2_chores OWNER TO postgres;

--
-- Name: s2_chunks; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s2_chunks (
    series_id bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    samples integer NOT NULL,
    data bytea NOT NULL
)
WITH (toast_tuple_target='8160', vacuum_truncate=off);
ALTER TABLE ONLY counter_rate_storage.s2_chunks ALTER COLUMN data SET STORAGE EXTERNAL;


ALTER TABLE counter_rate_storage.s2_chunks OWNER TO postgres;

--
-- Name: s2_inbox; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s2_inbox (
    transaction bigint NOT NULL,
    number bigint NOT NULL,
    published_at timestamp with time zone NOT NULL,
    message bytea NOT NULL
);
ALTER TABLE ONLY counter_rate_storage.s2_inbox ALTER COLUMN message SET STORAGE EXTERNAL;


ALTER TABLE counter_rate_storage.s2_inbox OWNER TO postgres;

--
-- Name: s2_layers; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s2_layers (
    id bigint NOT NULL,
    samples bigint NOT NULL,
    bytes bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    since timestamp with time zone NOT NULL,
    target bigint NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s2_layers OWNER TO postgres;

--
-- Name: s2_ledger; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s2_ledger (
    generation bigint NOT NULL,
    samples bigint NOT NULL,
    oldest timestamp with time zone NOT NULL,
    sweep_from bigint NOT NULL,
    shrink_after bigint NOT NULL,
    retry_at timestamp with time zone NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s2_ledger OWNER TO postgres;

--
-- Name: s2_packs; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s2_packs (
    layer bigint NOT NULL,
    first_series bigint NOT NULL,
    last_series bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    bare boolean NOT NULL,
    data bytea NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_enabled=off, vacuum_truncate=off);
ALTER TABLE ONLY counter_rate_storage.s2_packs ALTER COLUMN data SET STORAGE EXTERNAL;


ALTER TABLE counter_rate_storage.s2_packs OWNER TO postgres;

--
-- Name: s2_rejects; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s2_rejects (
    weight bigint NOT NULL,
    message_time timestamp with time zone NOT NULL,
    rejected_at timestamp with time zone NOT NULL,
    consumer integer NOT NULL,
    partition integer NOT NULL,
    retryable boolean NOT NULL,
    "position" text NOT NULL,
    reason text NOT NULL,
    message bytea NOT NULL
);


ALTER TABLE counter_rate_storage.s2_rejects OWNER TO postgres;

--
-- Name: s2_series; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s2_series (
    id bigint NOT NULL,
    key bytea NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s2_series OWNER TO postgres;

--
-- Name: s2_staging; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s2_staging (
    segment bigint NOT NULL,
    first_series bigint NOT NULL,
    last_series bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    bare boolean NOT NULL,
    data bytea NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_enabled=off, vacuum_truncate=off);
ALTER TABLE ONLY counter_rate_storage.s2_staging ALTER COLUMN data SET STORAGE PLAIN;


ALTER TABLE counter_rate_storage.s2_staging OWNER TO postgres;

--
-- Name: s3_chores; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s3_chores (
    subject bigint NOT NULL,
    kind "char" NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s3_chores OWNER TO postgres;

--
-- Name: s3_chunks; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s3_chunks (
    series_id bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    samples integer NOT NULL,
    data bytea NOT NULL
)
WITH (toast_tuple_target='8160', vacuum_truncate=off);
ALTER TABLE ONLY counter_rate_storage.s3_chunks ALTER COLUMN data SET STORAGE EXTERNAL;


ALTER TABLE counter_rate_storage.s3_chunks OWNER TO postgres;

--
-- Name: s3_inbox; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s3_inbox (
    transaction bigint NOT NULL,
    number bigint NOT NULL,
    published_at timestamp with time zone NOT NULL,
    message bytea NOT NULL
);
ALTER TABLE ONLY counter_rate_storage.s3_inbox ALTER COLUMN message SET STORAGE EXTERNAL;


ALTER TABLE counter_rate_storage.s3_inbox OWNER TO postgres;

--
-- Name: s3_layers; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s3_layers (
    id bigint NOT NULL,
    samples bigint NOT NULL,
    bytes bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    since timestamp with time zone NOT NULL,
    target bigint NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s3_layers OWNER TO postgres;

--
-- Name: s3_ledger; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s3_ledger (
    generation bigint NOT NULL,
    samples bigint NOT NULL,
    oldest timestamp with time zone NOT NULL,
    sweep_from bigint NOT NULL,
    shrink_after bigint NOT NULL,
    retry_at timestamp with time zone NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s3_ledger OWNER TO postgres;

--
-- Name: s3_packs; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s3_packs (
    layer bigint NOT NULL,
    first_series bigint NOT NULL,
    last_series bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    bare boolean NOT NULL,
    data bytea NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_enabled=off, vacuum_truncate=off);
ALTER TABLE ONLY counter_rate_storage.s3_packs ALTER COLUMN data SET STORAGE EXTERNAL;


ALTER TABLE counter_rate_storage.s3_packs OWNER TO postgres;

--
-- Name: s3_rejects; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s3_rejects (
    weight bigint NOT NULL,
    message_time timestamp with time zone NOT NULL,
    rejected_at timestamp with time zone NOT NULL,
    consumer integer NOT NULL,
    partition integer NOT NULL,
    retryable boolean NOT NULL,
    "position" text NOT NULL,
    reason text NOT NULL,
    message bytea NOT NULL
);


ALTER TABLE counter_rate_storage.s3_rejects OWNER TO postgres;

--
-- Name: s3_series; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s3_series (
    id bigint NOT NULL,
    key bytea NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s3_series OWNER TO postgres;

--
-- Name: s3_staging; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s3_staging (
    segment bigint NOT NULL,
    first_series bigint NOT NULL,
    last_series bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    bare boolean NOT NULL,
    data bytea NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_enabled=off, vacuum_truncate=off);
ALTER TABLE ONLY counter_rate_storage.s3_staging ALTER COLUMN data SET STORAGE PLAIN;


ALTER TABLE counter_rate_storage.s3_staging OWNER TO postgres;

--
-- Name: s4_chores; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s4_chores (
    subject bigint NOT NULL,
    kind "char" NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s4_chores OWNER TO postgres;

--
-- Name: s4_chunks; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s4_chunks (
    series_id bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    samples integer NOT NULL,
    data bytea NOT NULL
)
WITH (toast_tuple_target='8160', vacuum_truncate=off);
ALTER TABLE ONLY counter_rate_storage.s4_chunks ALTER COLUMN data SET STORAGE EXTERNAL;


ALTER TABLE counter_rate_storage.s4_chunks OWNER TO postgres;

--
-- Name: s4_inbox; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s4_inbox (
    transaction bigint NOT NULL,
    number bigint NOT NULL,
    published_at timestamp with time zone NOT NULL,
    message bytea NOT NULL
);
ALTER TABLE ONLY counter_rate_storage.s4_inbox ALTER COLUMN message SET STORAGE EXTERNAL;


ALTER TABLE counter_rate_storage.s4_inbox OWNER TO postgres;

--
-- Name: s4_layers; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s4_layers (
    id bigint NOT NULL,
    samples bigint NOT NULL,
    bytes bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    since timestamp with time zone NOT NULL,
    target bigint NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s4_layers OWNER TO postgres;

--
-- Name: s4_ledger; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s4_ledger (
    generation bigint NOT NULL,
    samples bigint NOT NULL,
    oldest timestamp with time zone NOT NULL,
    sweep_from bigint NOT NULL,
    shrink_after bigint NOT NULL,
    retry_at timestamp with time zone NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s4_ledger OWNER TO postgres;

--
-- Name: s4_packs; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s4_packs (
    layer bigint NOT NULL,
    first_series bigint NOT NULL,
    last_series bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    bare boolean NOT NULL,
    data bytea NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_enabled=off, vacuum_truncate=off);
ALTER TABLE ONLY counter_rate_storage.s4_packs ALTER COLUMN data SET STORAGE EXTERNAL;


ALTER TABLE counter_rate_storage.s4_packs OWNER TO postgres;

--
-- Name: s4_rejects; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s4_rejects (
    weight bigint NOT NULL,
    message_time timestamp with time zone NOT NULL,
    rejected_at timestamp with time zone NOT NULL,
    consumer integer NOT NULL,
    partition integer NOT NULL,
    retryable boolean NOT NULL,
    "position" text NOT NULL,
    reason text NOT NULL,
    message bytea NOT NULL
);


ALTER TABLE counter_rate_storage.s4_rejects OWNER TO postgres;

--
-- Name: s4_series; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s4_series (
    id bigint NOT NULL,
    key bytea NOT NULL
)
WITH (vacuum_truncate=off);


ALTER TABLE counter_rate_storage.s4_series OWNER TO postgres;

--
-- Name: s4_staging; Type: TABLE; Schema: counter_rate_storage; Owner: postgres
--

CREATE TABLE counter_rate_storage.s4_staging (
    segment bigint NOT NULL,
    first_series bigint NOT NULL,
    last_series bigint NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    bare boolean NOT NULL,
    data bytea NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_enabled=off, vacuum_truncate=off);
ALTER TABLE ONLY counter_rate_storage.s4_staging ALTER COLUMN data SET STORAGE PLAIN;


ALTER TABLE counter_rate_storage.s4_staging OWNER TO postgres;

--
-- Name: empty; Type: FOREIGN TABLE; Schema: public; Owner: postgres
--

CREATE FOREIGN TABLE public.empty (
    ts timestamp with time zone,
    metric text,
    labels jsonb,
    series_id bigint,
    value bigint
)
SERVER counter_rate_streams;


ALTER FOREIGN TABLE public.empty OWNER TO postgres;

--
-- Name: net; Type: FOREIGN TABLE; Schema: public; Owner: postgres
--

CREATE FOREIGN TABLE public.net (
    ts timestamp with time zone,
    metric text,
    host text,
    labels jsonb,
    series_id bigint,
    value double precision,
    dc text
)
SERVER counter_rate_streams;


ALTER FOREIGN TABLE public.net OWNER TO postgres;

--
-- Name: every_argument; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.every_argument AS
 SELECT rates.bucket,
    rates.labels,
    rates.increase,
    rates.rate,
    rates.covered,
    rates.samples,
    rates.resets,
    rates.discarded,
    rates.series,
    rates.suspect
   FROM counter_rate.rates('public.net'::regclass, 'cpu'::text, '02:00:00'::interval, '2025-03-02 20:00:00+00'::timestamp with time zone, '2025-03-03 00:00:00+00'::timestamp with time zone, '{host}'::text[], '{"host": "b"}'::jsonb, 'carry'::text, '00:01:00'::interval, 'UTC'::text, ''::text) rates(bucket, labels, increase, rate, covered, samples, resets, discarded, series, suspect);


ALTER TABLE public.every_argument OWNER TO postgres;

--
-- Name: health; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.health AS
 SELECT streams.stream,
    streams.source,
    streams.state,
    streams.messages,
    streams.samples,
    streams.rejected,
    streams.ignored,
    streams.lag,
    streams.last_sample_time,
    streams.last_commit_at,
    streams.waits,
    streams.waited_for,
    streams.last_error,
    streams.wait_reason,
    streams.format,
    streams.settings
   FROM counter_rate.streams;


ALTER TABLE public.health OWNER TO postgres;

--
-- Name: hourly; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.hourly AS
 SELECT rates.bucket,
    rates.labels,
    rates.increase,
    rates.rate,
    rates.covered,
    rates.samples,
    rates.resets,
    rates.discarded,
    rates.series,
    rates.suspect
   FROM counter_rate.rates('public.net'::regclass, 'bytes'::text, '01:00:00'::interval, group_by => '{host,dc}'::text[]) rates(bucket, labels, increase, rate, covered, samples, resets, discarded, series, suspect);


ALTER TABLE public.hourly OWNER TO postgres;

--
-- Name: readings; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.readings AS
 SELECT n.n,
    u.host,
    ('2025-03-02 20:00:00+00'::timestamp with time zone + (((((60000 * n.n) + (13007 * u.h)) + ((n.n * n.n) % 29)))::double precision * '00:00:00.001'::interval)) AS ts,
    (((
        CASE
            WHEN (u.host = 'b'::text) THEN (n.n % 170)
            ELSE n.n
        END * 1000) * u.h) + ((n.n * n.n) % 97)) AS bytes,
    ((((n.n)::numeric * 0.25) * (u.h)::numeric) + (((n.n % 7))::numeric * 0.01)) AS cpu
   FROM generate_series(0, 599) n(n),
    unnest('{a,b,"hôte c",d}'::text[]) WITH ORDINALITY u(host, h)
  WHERE (((u.h <> 3) OR (n.n >= 200)) AND ((u.h <> 4) OR (n.n < 150)));


ALTER TABLE public.readings OWNER TO postgres;

--
-- Name: stored; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.stored (
    host text,
    metric text,
    bucket timestamp with time zone,
    summary public.counter_summary,
    series public.counter_series
);


ALTER TABLE public.stored OWNER TO postgres;

--
-- Name: totals; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.totals AS
 SELECT net.host,
    net.dc,
    net.metric,
    public.counter_increase(net.ts, net.value) AS counter_increase
   FROM public.net
  GROUP BY net.host, net.dc, net.metric;


ALTER TABLE public.totals OWNER TO postgres;

--
-- Data for Name: gaps; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.gaps (stream, partition, from_position, to_position, reason, skipped_at) FROM stdin;
\.


--
-- Data for Name: positions; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.positions (stream, partition, "position", identity, lag) FROM stdin;
4	0	0	\N	-1
3	0	350	\N	-1
2	0	1002	\N	-1
\.


--
-- Data for Name: progress; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.progress (stream, consumer, segment, segment_samples, opened_at, committing, messages, samples, rejected, ignored, reject_weight, last_sample_time, last_commit_at, waits, waited_for, waiting_since) FROM stdin;
4	0	1	0	2026-12-25 19:04:04.977074+00	0	0	0	0	0	0	-infinity	-infinity	0	0	-infinity
3	0	2	50	2026-12-25 19:04:05.22258+00	0	350	350	0	0	0	2025-03-03 03:29:00+00	2026-12-25 19:04:05.411982+00	0	0	-infinity
2	0	2	300	2026-12-25 19:04:05.093295+00	0	1002	2000	2	0	13420	2025-03-03 03:29:39.043+00	2026-12-25 19:04:05.412552+00	0	0	-infinity
\.


--
-- Data for Name: s2_chores; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s2_chores (subject, kind) FROM stdin;
4005456757598685670	s
6726625896954632246	s
\.


--
-- Data for Name: s2_chunks; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s2_chunks (series_id, first_time, last_time, samples, data) FROM stdin;
7239223373483446	2025-03-02 20:00:52.028+00	2025-03-02 22:29:52.044+00	150	\\x0bf8b496da9d2ef0d3a10496010333d53b00c0a907020100ece81c2e020000b41ff71f64953b06000aaa3deae81c2e0a0200cb1fee1f66911d0e0000d83d92950e35058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d093612201008a01923d585a5c5e6062646668096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f006365676987010709e643cd6d85636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f46498480081008a01a43d66686a0b6e70117415787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f1073147787011ff950735be1d85acc4bbb869e0c13092090049909e03d5fc09860482bda0ec89c62c1ec391e90887440a9582e988c06011401
1066645859157552424	2025-03-02 20:00:26.014+00	2025-03-02 23:59:26.034+00	240	\\x0bbc9e93da9d2eb49feb06f0010447d53b00c0a907020900922e2e022d003333801232953b06000a66842e2e0a2d002c33ef0534953b0e001266922e2e122d003333890534953b23001a66842e2e1a2d003333a30434058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010087035807bfdfeff7fbfd7e0387010709e643cd6d85636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f464984800810087035807fbfd7ebfdfeff70387011ff950735be1d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d1926124020090287035807dfeff7fbfd7ebf0387010dd4dc5638b616f3d2aea127c344020824c17ca8b9ad706c2de6a55d434f868904104882f90087035807fd7ebfdfeff7fb01
1066645859157552424	2025-03-03 00:00:26.02+00	2025-03-03 00:59:26.037+00	60	\\x0bc886f1e79d2eb188d8013c0116d53b00c0a9072209c4bb01922e2e222d003333c4033487010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed40087035807eff7fbfd7ebfdf03
2760342636522035643	2025-03-02 23:20:39.03+00	2025-03-02 23:59:39.041+00	40	\\x0becd5cde59d2eabe98e01280117d52700c0a9071601c89f49f2a40e2e1a2300b0178f184587011124804012cc879adb0ac7d6625eda35f4649848008124980f8a01d42d5b5d5f00636567086b6d6f10731477791a7d1e81222487288b2c2e91323436993a3c3e4042a5
2760342636522035643	2025-03-03 00:00:39.027+00	2025-03-03 00:59:39.044+00	60	\\x0be6d1f2e79d2eb188d8013c0117d53b00c0a90722019ef357b2cd152e222100c71786186687010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed4008a01c22d535557595b5d5f00636567696b0c6f71731477791a7d1e81832487288b2c2e91329536383a9d3e4042a546484a4c4e50525456585a5c5e606264
4005456757598685670	2025-03-03 00:00:13.013+00	2025-03-03 00:59:13.03+00	60	\\x0baabbefe79d2eb188d8013c0117d53b00c0a90722019ea71dd299072e222100f707b6086687010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed4008a01a20e535557595b5d5f00636567696b0c6f71731477791a7d1e81832487288b2c2e91329536383a9d3e4042a546484a4c4e50525456585a5c5e606264
5808232449539123416	2025-03-02 20:00:52.028+00	2025-03-02 22:29:52.044+00	150	\\x0bf8b496da9d2ef0d3a10496010330d53b00c0a9070209009e5c2e022d006565a70d33953b06000aca01905c2e0a2d005e65dd0b35911d0e0000ca01aa2d1e058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d093612201008703bc0107bfdfeff7fbfd7e0387010709e643cd6d85636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f46498480081008703bc0107fbfd7ebfdfeff70387011ff950735be1d85acc4bbb869e0c13092090048703bc0107dfeff70b
6726625896954632246	2025-03-03 00:00:13.013+00	2025-03-03 00:59:13.03+00	60	\\x0baabbefe79d2eb188d8013c0115d53b00c0a9072209e45d8c172e222d001a1ab9073487010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed40087032607eff7fbfd7ebfdf03
7627075651260375566	2025-03-02 20:00:26.014+00	2025-03-02 23:59:26.034+00	240	\\x0bbc9e93da9d2eb49feb06f0010562d53b00c0a9070201008cb50e2e020000e40fa71064953b06000a8a1e8ab50e2e0a0200fb0f9e106695310e0012b81e9efb0b2e2411009d0fa710558509110200bfa029a8980210100800b10f8e1012953b25011ae61e86b50e2e1a2300c80fa71066058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d093612201008a01f21d585a5c5e6062646668096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f006365676987010709e643cd6d85636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f46498480081008a01841e66686a0b6e70117415787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f1073147787011ff950735be1d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d8a01f21d86278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f00636567696b0c6f71731477791a7d1e818389030f0288c6fa8901c21e8031c19056b41d87010dd4dc5638b616f3d2aea127c344020824c17ca8b9ad706c2de6a55d434f868904104882f9008a01841e943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f10731477791a7d1e81222487288b2c2e91323436993a3c3e4042a5
7627075651260375566	2025-03-03 00:00:26.02+00	2025-03-03 00:59:26.037+00	60	\\x0bc886f1e79d2eb188d8013c0117d53b00c0a9072201de8c11c2b30e2e222100df0f9e106687010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed4008a01f21d535557595b5d5f00636567696b0c6f71731477791a7d1e81832487288b2c2e91329536383a9d3e4042a546484a4c4e50525456585a5c5e606264
8948280863555166778	2025-03-02 23:20:39.03+00	2025-03-02 23:59:39.041+00	40	\\x0becd5cde59d2eabe98e01280116d52700c0a9071609b8ea01d42d2e1a2d004c4cdb0b2587011124804012cc879adb0ac7d6625eda35f4649848008124980f87038a0107fbfd7ebf1f
8948280863555166778	2025-03-03 00:00:39.027+00	2025-03-03 00:59:39.044+00	60	\\x0be6d1f2e79d2eb188d8013c0116d53b00c0a9072209a4990298452e222d004c4ca5053587010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed40087038a0107eff7fbfd7ebfdf03
4005456757598685670	2025-03-02 20:00:13.007+00	2025-03-02 23:59:13.027+00	230	\\x0b9ed391da9d2eb49feb06e601045ad53b00c0a9070201009c9b072e020000fc07bf0864853106aabf0100ba0e9a9b07f4df479fbf01a7bf01009308b60862953b9bbf01a9bf0112e80ed699072e121100c907bf0866953b23001a960f969b072e1a2300e007bf0866058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d093612201008a01a20e585a5c5e6062646668096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f00636567699809d7bf019c07166482368fa9a40e245116a6711e589009da3cee545dd9067ca1512aa9034994856901099f499909b40e66b47ae18647e8955aeb15a3d46e394eef171c168fc965f3199d56afd96df70b1897cf8875fb0d9953ee03094f0301030187011ff950735be1d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d192612402009028a01a20e86278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f00636567696b0c6f71731477791a7d1e81832487288b2c2e9132953687010dd4dc5638b616f3d2aea127c344020824c17ca8b9ad706c2de6a55d434f868904104882f9008a01b40e943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f10731477791a7d1e81222487288b2c2e91323436993a3c3e4042a5
6726625896954632246	2025-03-02 20:00:13.007+00	2025-03-02 23:59:13.027+00	230	\\x0b9ed391da9d2eb49feb06e6010452d53b00c0a9070209008c172e022d001a1a820932853106aabf010034fe16f4df479fbf01cdbf0100131a4739953b9bbf01a9bf0112348c172e122d001a1a9a0834953b23001a34fe162e1a2d001a1a900234058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010087032607bfdfeff7fbfd7e039809d7bf019c07166482368fa9a40e245116a6711e589009da3cee545dd9067ca1512aa9034994856901099f49d40534163295b52b368d66a087011ff950735be1d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d1926124020090287032607dfeff7fbfd7ebf0387010dd4dc5638b616f3d2aea127c344020824c17ca8b9ad706c2de6a55d434f868904104882f90087032607fd7ebfdfeff7fb01
\.


--
-- Data for Name: s2_inbox; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s2_inbox (transaction, number, published_at, message) FROM stdin;
767	1353	2026-12-25 19:04:05.430618+00	\\x7b226e223a203435302c20226463223a202265617374222c20227473223a2022323032352d30332d30335430333a33303a31332e3032392b30303a3030222c2022637075223a203131322e35322c2022686f7374223a202261222c20226279746573223a203435303036317d
767	1354	2026-12-25 19:04:05.430646+00	\\x7b226e223a203435302c20226463223a202265617374222c20227473223a2022323032352d30332d30335430333a33303a32362e3033362b30303a3030222c2022637075223a203232352e30322c2022686f7374223a202262222c20226279746573223a203232303036317d
767	1355	2026-12-25 19:04:05.430657+00	\\x7b226e223a203435302c20226463223a202265617374222c20227473223a2022323032352d30332d30335430333a33303a33392e3034332b30303a3030222c2022637075223a203333372e35322c2022686f7374223a202268c3b474652063222c20226279746573223a20313335303036317d
767	1356	2026-12-25 19:04:05.430666+00	\\x7b226e223a203435312c20226463223a202265617374222c20227473223a2022323032352d30332d30335430333a33313a31332e3033312b30303a3030222c2022637075223a203131322e37382c2022686f7374223a202261222c20226279746573223a203435313038397d
767	1357	2026-12-25 19:04:05.430674+00	\\x7b226e223a203435312c20226463223a202265617374222c20227473223a2022323032352d30332d30335430333a33313a32362e3033382b30303a3030222c2022637075223a203232352e35332c2022686f7374223a202262222c20226279746573223a203232323038397d
767	1358	2026-12-25 19:04:05.430682+00	\\x7b226e223a203435312c20226463223a202265617374222c20227473223a2022323032352d30332d30335430333a33313a33392e3034352b30303a3030222c2022637075223a203333382e32382c2022686f7374223a202268c3b474652063222c20226279746573223a20313335333038397d
767	1359	2026-12-25 19:04:05.43069+00	\\x7b226e223a203435322c20226463223a202265617374222c20227473223a2022323032352d30332d30335430333a33323a31332e3033352b30303a3030222c2022637075223a203131332e30342c2022686f7374223a202261222c20226279746573223a203435323032327d
767	1360	2026-12-25 19:04:05.430698+00	\\x7b226e223a203435322c20226463223a202265617374222c20227473223a2022323032352d30332d30335430333a33323a32362e3034322b30303a3030222c2022637075223a203232362e30342c2022686f7374223a202262222c20226279746573223a203232343032327d
767	1361	2026-12-25 19:04:05.430706+00	\\x7b226e223a203435322c20226463223a202265617374222c20227473223a2022323032352d30332d30335430333a33323a33392e3034392b30303a3030222c2022637075223a203333392e30342c2022686f7374223a202268c3b474652063222c20226279746573223a20313335363032327d
\.


--
-- Data for Name: s2_layers; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s2_layers (id, samples, bytes, first_time, last_time, since, target) FROM stdin;
8653124533323673549	300	743	2025-03-03 01:00:13.02+00	2025-03-03 02:39:39.041+00	2026-12-25 19:04:05.34088+00	-1
8555543800647002644	1	36	2025-03-02 21:15:13.035+00	2025-03-02 21:15:13.035+00	2026-12-25 19:04:05.344836+00	-1
\.


--
-- Data for Name: s2_ledger; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s2_ledger (generation, samples, oldest, sweep_from, shrink_after, retry_at) FROM stdin;
0	1680	2025-03-02 20:00:13.007+00	-1	0	2000-01-01 00:00:00+00
\.


--
-- Data for Name: s2_packs; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s2_packs (layer, first_series, last_series, first_time, last_time, bare, data) FROM stdin;
8653124533323673549	2760342636522035643	7627075651260375566	2025-03-03 01:00:13.02+00	2025-03-03 02:39:39.041+00	f	\\x010300bbd942c400b54e26e689dbffb23d96370ee26714e5d0d869e400c801c202010bf48baaeb9d2ea7c6ea0264022ad53b00c0a9070f01e2ef6db0cd152e0f0400de178f186695272e000ffe2db0a40e2e1c0600cd1786184587011985636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f4649848008124980f35b7018a01c22d096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f00636567696b0c6f71731477791a870137d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d8a01d42d787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00010bb8f5a6eb9d2ea7c6ea0264022ad53b00c0a9070f01e2d024d099072e0f04008e08bf086695272e000fde0ed0e1042e1c0600fd07b6084587011985636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f4649848008124980f35b7018a01a20e096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f00636567696b0c6f71731477791a870137d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d8a01b40e787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00010bd6c0a8eb9d2ea7c6ea0264033ed52700c0a9071401e2df1fd0c2092e140400ce0fa7104595132100019fa129d0d104240f0f00f60ff60f2395272e000fae1e80c3092e1c0600e50f9e104587011985636b312fed1a7a324c24804012cc879adb0ac7d6625e1a8a01841e00636567086b6d6f10731477791a7d1e81222487288b2c2e91323436993a3c3e4042a546484a87010bf4649848008124980f35b7018901f21dd96df70b1897cfe935e31d9f53ee790d870137d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d8a01841e787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00
8555543800647002644	4005456757598685670	4005456757598685670	2025-03-02 21:15:13.035+00	2025-03-02 21:15:13.035+00	f	\\x010100e689dbffb23d9637130000f08bbadda998e9028080808080e0aaf28101
\.


--
-- Data for Name: s2_rejects; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s2_rejects (weight, message_time, rejected_at, consumer, partition, retryable, "position", reason, message) FROM stdin;
6710	2026-12-25 19:04:05.051928+00	2026-12-25 19:04:05.05881+00	0	0	t	850	invalid JSON: expected a value, but "not JSON" follows	\\x6e6f74204a534f4e
13420	2026-12-25 19:04:05.055995+00	2026-12-25 19:04:05.082915+00	0	0	t	851	value "-1" of "bytes" is negative	\\x7b227473223a2022323032352d30332d30322031393a3030222c2022686f7374223a202261222c20226279746573223a202d317d
\.


--
-- Data for Name: s2_series; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s2_series (id, key) FROM stdin;
7239223373483446	\\x627974657300686f7374006400
1066645859157552424	\\x63707500686f7374006200
2760342636522035643	\\x627974657300686f73740068c3b47465206300
4005456757598685670	\\x627974657300686f7374006100
5808232449539123416	\\x63707500686f7374006400
6726625896954632246	\\x63707500686f7374006100
7627075651260375566	\\x627974657300686f7374006200
8948280863555166778	\\x63707500686f73740068c3b47465206300
1680415044001687213	\\x637075006463006561737400686f7374006100
2507836936283940942	\\x637075006463006561737400686f73740068c3b47465206300
2949663472055001040	\\x6279746573006463006561737400686f7374006100
3167642910723226667	\\x637075006463006561737400686f7374006200
5480661390414666969	\\x6279746573006463006561737400686f7374006200
6126618299612591281	\\x6279746573006463006561737400686f73740068c3b47465206300
\.


--
-- Data for Name: s2_staging; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s2_staging (segment, first_series, last_series, first_time, last_time, bare, data) FROM stdin;
2	1066645859157552424	8948280863555166778	2025-03-03 02:40:13.014+00	2025-03-03 03:09:39.028+00	f	\\x010600282d3af0c17ccd0ebbd942c400b54e26e689dbffb23d96373698ec349dc6595d0ee26714e5d0d8693aa2a10e09ae2e7c27014e0275039c04c305ea060090b2be8ebb99e902f0faa8b8bd9480e98001a0b59e39f2faa8b8bd9408efa503f0faa8b8bd9408a01ff0faa8b8bd9408a01ff2faa8b8bd9408a01ff0faa8b8bd9408a01fdc9e8aae8f8507a01ff0faa8b8bd9408a01ff2faa8b8bd9408a01ff0faa8b8bd9408a01ff0faa8b8bd9408a01ff2faa8b8bd9408efa503f0faa8b8bd9408b0e403dc9e8aae8f8507efa503f0faa8b8bd9408b0e403f2faa8b8bd9408efa503f0faa8b8bd9408a01ff0faa8b8bd9408b0e403f2faa8b8bd9408efa503f0faa8b8bd9408a01fdc9e8aae8f8507a01ff0faa8b8bd9408a01ff2faa8b8bd9408a01ff0faa8b8bd9408efa503f0faa8b8bd9408b0e403f2faa8b8bd9408a01ff0faa8b8bd9408efa503dc9e8aae8f8507b0e403f0faa8b8bd9408efa503f2faa8b8bd940800c094f29abb99e90280808080e0eba7b28201a0b59e3980808080a0f405efa50380808080c0dc05a01f80808080a0f505a01f80808080e0f505a01f80808080a0f605a01f80808080c0de05a01f80808080a0f705a01f80808080c0df05a01f80808080a0f805a01f80808080e0f805a01f8080808080e105efa50380808080e0f905b0e4038080808080e205efa50380808080e0fa05b0e4038080808080e305efa50380808080c0e305a01f80808080a0fc05b0e40380808080c0e405efa50380808080a0fd05a01f80808080c0e505a01f8080808080e605a01f80808080e0fe05a01f8080808080e705efa50380808080c0e705b0e4038080808080e805a01f80808080e08006efa5038080808080e905b0e40380808080c0e905efa5038080808080ea0500e0cf8a82bb99e9028080808080afb5988201a0b59e3980808080808108efa5038080808080a207a01f80808080808508a01f80808080808708a01f80808080808908a01f8080808080aa07a01f80808080808d08a01f8080808080ae07a01f80808080809108a01f80808080809308a01f8080808080b407efa50380808080809708b0e4038080808080b807efa50380808080809b08b0e4038080808080bc07efa5038080808080be07a01f8080808080a108b0e4038080808080c207efa5038080808080a508a01f8080808080c607a01f8080808080c807a01f8080808080ab08a01f8080808080cc07efa5038080808080ce07b0e4038080808080d007a01f8080808080b308efa5038080808080d407b0e4038080808080d607efa5038080808080d80700e0cf8a82bb99e902e2f5d1f0faa880d98001a0b59e39e0f5d1f0faa808efa503e2f5d1f0faa808a01fe2f5d1f0faa808a01fe0f5d1f0faa808a01fe2f5d1f0faa808a01fb8bd94dc9e8a06a01fe2f5d1f0faa808a01fe0f5d1f0faa808a01fe2f5d1f0faa808a01fe2f5d1f0faa808a01fe0f5d1f0faa808efa503e2f5d1f0faa808b0e403b8bd94dc9e8a06efa503e2f5d1f0faa808b0e403e0f5d1f0faa808efa503e2f5d1f0faa808a01fe2f5d1f0faa808b0e403e0f5d1f0faa808efa503e2f5d1f0faa808a01fb8bd94dc9e8a06a01fe2f5d1f0faa808a01fe0f5d1f0faa808a01fe2f5d1f0faa808efa503e2f5d1f0faa808b0e403e0f5d1f0faa808a01fe2f5d1f0faa808efa503b8bd94dc9e8a06b0e403e2f5d1f0faa808efa503e0f5d1f0faa8080090b2be8ebb99e9028080808080bca7fd8101a0b59e398080808080a43fefa5038080808080a83ca01f8080808080b43fa01f8080808080bc3fa01f8080808080c43fa01f8080808080c62da01f8080808080ea1fa01f8080808080ac1ea01f8080808080f21fa01f8080808080f61fa01f8080808080b81eefa5038080808080fe1fb0e4038080808080c01eefa50380808080808620b0e4038080808080c81eefa5038080808080cc1ea01f80808080809220b0e4038080808080d41eefa50380808080809a20a01f8080808080dc1ea01f8080808080e01ea01f8080808080a620a01f8080808080e81eefa5038080808080ec1eb0e4038080808080f01ea01f8080808080b620efa5038080808080f81eb0e4038080808080fc1eefa5038080808080801f00c094f29abb99e902b8bd94dc9e8ae0f28001a0b59e39b8bd94dc9e8a06efa503b8bd94dc9e8a06a01fbabd94dc9e8a06a01fb8bd94dc9e8a06a01fb8bd94dc9e8a06a01fae8f85d7c7c205a01fb8bd94dc9e8a06a01fb8bd94dc9e8a06a01fb8bd94dc9e8a06a01fbabd94dc9e8a06a01fb8bd94dc9e8a06efa503b8bd94dc9e8a06b0e403ae8f85d7c7c205efa503b8bd94dc9e8a06b0e403b8bd94dc9e8a06efa503b8bd94dc9e8a06a01fbabd94dc9e8a06b0e403b8bd94dc9e8a06efa503b8bd94dc9e8a06a01fae8f85d7c7c205a01fb8bd94dc9e8a06a01fb8bd94dc9e8a06a01fb8bd94dc9e8a06efa503babd94dc9e8a06b0e403b8bd94dc9e8a06a01fb8bd94dc9e8a06efa503ae8f85d7c7c205b0e403b8bd94dc9e8a06efa503b8bd94dc9e8a06
2	1680415044001687213	6126618299612591281	2025-03-03 03:10:13.032+00	2025-03-03 03:29:39.043+00	f	\\x010600ad66f14c940852174ee8ce0d68a0cd22d09fc8c24c4fef282b3cf1c471baf52bd95cdd2d7f380f4cb1f4d01ee21e0655c7008e0155021c03e303aa040080b1dbb6c899e902a4e1f5d1f0faf0da8001b08f9b39e2f5d1f0faa808a01fe0f5d1f0faa808a01fe2f5d1f0faa808a01fb8bd94dc9e8a06a01fe2f5d1f0faa808a01fe0f5d1f0faa808a01fe2f5d1f0faa808a01fe2f5d1f0faa808a01fe0f5d1f0faa808a01fe2f5d1f0faa808efa503b8bd94dc9e8a06b0e403e2f5d1f0faa808efa503e0f5d1f0faa808b0e403e2f5d1f0faa808efa503e2f5d1f0faa808a01fe0f5d1f0faa808b0e403e2f5d1f0faa808efa503b8bd94dc9e8a06a01fe2f5d1f0faa80800e0f5c2cfc899e902a8b8bd94dc9e94f48001b08f9b39babd94dc9e8a06a01fb8bd94dc9e8a06a01fb8bd94dc9e8a06a01fae8f85d7c7c205a01fb8bd94dc9e8a06a01fb8bd94dc9e8a06a01fb8bd94dc9e8a06a01fbabd94dc9e8a06a01fb8bd94dc9e8a06a01fb8bd94dc9e8a06efa503ae8f85d7c7c205b0e403b8bd94dc9e8a06efa503b8bd94dc9e8a06b0e403b8bd94dc9e8a06efa503babd94dc9e8a06a01fb8bd94dc9e8a06b0e403b8bd94dc9e8a06efa503ae8f85d7c7c205a01fb8bd94dc9e8a060080b1dbb6c899e9028080808080c29f9a8201b08f9b398080808080dc07a01f8080808080bf08a01f8080808080e007a01f8080808080e207a01f8080808080e407a01f8080808080e607a01f8080808080e807a01f8080808080ea07a01f8080808080ec07a01f8080808080ee07efa5038080808080f007b0e40380808080809107efa5038080808080f407b0e4038080808080f607efa5038080808080f807a01f8080808080fa07b0e4038080808080fc07efa50380808080809d07a01f8080808080800800b0938fc3c899e902d2f0faa8b8bdf0ea8001b08f9b39f0faa8b8bd9408a01ff2faa8b8bd9408a01ff0faa8b8bd9408a01fdc9e8aae8f8507a01ff0faa8b8bd9408a01ff2faa8b8bd9408a01ff0faa8b8bd9408a01ff0faa8b8bd9408a01ff2faa8b8bd9408a01ff0faa8b8bd9408efa503dc9e8aae8f8507b0e403f0faa8b8bd9408efa503f2faa8b8bd9408b0e403f0faa8b8bd9408efa503f0faa8b8bd9408a01ff2faa8b8bd9408b0e403f0faa8b8bd9408efa503dc9e8aae8f8507a01ff0faa8b8bd940800b0938fc3c899e9028080808080e4fc858201b08f9b398080808080881fa01f8080808080ce20a01f8080808080901fa01f8080808080941fa01f8080808080981fa01f80808080809c1fa01f8080808080a01fa01f8080808080a41fa01f8080808080a81fa01f8080808080ac1fefa5038080808080b01fb0e4038080808080f21defa5038080808080b81fb0e4038080808080bc1fefa5038080808080c01fa01f8080808080c41fb0e4038080808080c81fefa50380808080808a1ea01f8080808080d01f00e0f5c2cfc899e90280808080c0c8d7b38201b08f9b398080808080eb05a01f80808080e08306a01f8080808080ec05a01f80808080c0ec05a01f8080808080ed05a01f80808080c0ed05a01f8080808080ee05a01f80808080c0ee05a01f8080808080ef05a01f80808080c0ef05efa5038080808080f005b0e40380808080a0d805efa5038080808080f105b0e40380808080c0f105efa5038080808080f205a01f80808080c0f205b0e4038080808080f305efa50380808080a0db05a01f8080808080f405
\.


--
-- Data for Name: s3_chores; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s3_chores (subject, kind) FROM stdin;
\.


--
-- Data for Name: s3_chunks; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s3_chunks (series_id, first_time, last_time, samples, data) FROM stdin;
957763845657298465	2025-03-02 20:00:00+00	2025-03-02 23:59:00+00	240	\\x0ee0f6cf0cef01f00104378f3b0002ffaa43d6b40e00d10fd10f048f3b0000a21fd6b40e00d10fd10f040fa21fd6b40e00d10fd10f040fa21fd6b40e00d10fd10f048201a21f8201a21f8201a21f8201a21f
957763845657298465	2025-03-03 00:00:00+00	2025-03-03 00:59:00+00	60	\\x0ec0facf0c3b3c021f8f2300029fdb08a6c60800d10fd10f048f170000a21f8ecf0500d10fd10f048201a21f8201a21f
\.


--
-- Data for Name: s3_inbox; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s3_inbox (transaction, number, published_at, message) FROM stdin;
767	1362	2026-12-25 19:04:05.430725+00	\\x69662c706f72743d31206f63746574733d333438383334752031373430393732363030
767	1363	2026-12-25 19:04:05.430737+00	\\x69662c706f72743d31206f63746574733d333530383335752031373430393732363630
767	1364	2026-12-25 19:04:05.430742+00	\\x69662c706f72743d31206f63746574733d333532383336752031373430393732373230
\.


--
-- Data for Name: s3_layers; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s3_layers (id, samples, bytes, first_time, last_time, since, target) FROM stdin;
6623058215835266	100	55	2025-03-02 20:00:00+00	2025-03-02 21:39:00+00	2026-12-25 19:04:05.352576+00	-1
\.


--
-- Data for Name: s3_ledger; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s3_ledger (generation, samples, oldest, sweep_from, shrink_after, retry_at) FROM stdin;
0	300	2025-03-02 20:00:00+00	-1	0	2000-01-01 00:00:00+00
\.


--
-- Data for Name: s3_packs; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s3_packs (layer, first_series, last_series, first_time, last_time, bare, data) FROM stdin;
6623058215835266	5518287725278639818	5518287725278639818	2025-03-02 20:00:00+00	2025-03-02 21:39:00+00	f	\\x010100cab6a1f172e5944c2600010ee0f6cf0c636402168f3b000200ba06000707038f2700000ea2040007070382010e82010e
\.


--
-- Data for Name: s3_rejects; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s3_rejects (weight, message_time, rejected_at, consumer, partition, retryable, "position", reason, message) FROM stdin;
\.


--
-- Data for Name: s3_series; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s3_series (id, key) FROM stdin;
957763845657298465	\\x69665f6f637465747300706f7274003100
5518287725278639818	\\x69665f6f637465747300706f7274003200
\.


--
-- Data for Name: s3_staging; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s3_staging (segment, first_series, last_series, first_time, last_time, bare, data) FROM stdin;
2	957763845657298465	957763845657298465	2025-03-03 02:40:00+00	2025-03-03 03:09:00+00	f	\\x01010021861da724a94a0d6600008080d6f5ba99e902a0af1e809c9c39a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f
2	957763845657298465	957763845657298465	2025-03-03 03:10:00+00	2025-03-03 03:29:00+00	f	\\x01010021861da724a94a0d48000080c8a4aac899e9029cd925809c9c39a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f00a21f
\.


--
-- Data for Name: s4_chores; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s4_chores (subject, kind) FROM stdin;
\.


--
-- Data for Name: s4_chunks; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s4_chunks (series_id, first_time, last_time, samples, data) FROM stdin;
\.


--
-- Data for Name: s4_inbox; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s4_inbox (transaction, number, published_at, message) FROM stdin;
\.


--
-- Data for Name: s4_layers; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s4_layers (id, samples, bytes, first_time, last_time, since, target) FROM stdin;
\.


--
-- Data for Name: s4_ledger; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s4_ledger (generation, samples, oldest, sweep_from, shrink_after, retry_at) FROM stdin;
\.


--
-- Data for Name: s4_packs; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s4_packs (layer, first_series, last_series, first_time, last_time, bare, data) FROM stdin;
\.


--
-- Data for Name: s4_rejects; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s4_rejects (weight, message_time, rejected_at, consumer, partition, retryable, "position", reason, message) FROM stdin;
\.


--
-- Data for Name: s4_series; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s4_series (id, key) FROM stdin;
\.


--
-- Data for Name: s4_staging; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.s4_staging (segment, first_series, last_series, first_time, last_time, bare, data) FROM stdin;
\.


--
-- Data for Name: segments; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.segments (stream, segment, consumer, samples, opened_at, committed_at, sealed_at) FROM stdin;
2	1	0	1700	2026-12-25 19:04:04.798053+00	2026-12-25 19:04:05.093295+00	2026-12-25 19:04:05.111713+00
3	1	0	300	2026-12-25 19:04:04.856367+00	2026-12-25 19:04:05.22258+00	2026-12-25 19:04:05.242755+00
\.


--
-- Data for Name: stream; Type: TABLE DATA; Schema: counter_rate_storage; Owner: postgres
--

COPY counter_rate_storage.stream (id, relation, revision, source, format, time_field, labels, counters, value_type, settings) FROM stdin;
3	"Far away".ports	1	inbox	influx	ts	{port=port}	{}	numeric	{"options": "reset=wrap64", "time.unit": "s"}
4	public.empty	1	inbox	json	ts	{}	{n=n}	bigint	{}
2	public.net	2	inbox	json	ts	{host=host,dc=dc}	{bytes=bytes,cpu=cpu}	double precision	{"retention": "500 years", "segment.time": "1 day"}
\.


--
-- Data for Name: stored; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.stored (host, metric, bucket, summary, series) FROM stdin;
a	bytes	2025-03-02 20:00:00+00	version=1; kind=float; first_time=2025-03-02 20:00:13.007+00; first_val=0; last_time=2025-03-02 23:59:13.027+00; last_val=239085; samples=231; resets=0; changes=230; discarded=0; increase=239085; remainder=0; covered_us=14340020000; latest=992; latest_us=60013000; fastest=1087; fastest_us=59982000; options=reset=restart	0b9ed391da9d2eb49feb06e701045ad53b00c0a9070201009c9b072e020000fc07bf0864853206e0a8010aba0e9a9b078ea723d5a801dda801009308b60863953bd1a801dfa80112e80ed699072e121100c907bf0866953b23001a960f969b072e1a2300e007bf0866058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d093612201008a01a20e585a5c5e6062646668096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f006365676998098da9019c07166482368ff328a903499485699c07166482368f3b5557b6015f68944aea401265611a0209d02400a61dd001b40e04bd37539e5fe25e1022bdfa5b4e4909c47e01f6062a3895420e55b0334b5622378198ce888012fecf4618096ffc87011ff950735be1d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d192612402009028a01a20e86278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f00636567696b0c6f71731477791a7d1e81832487288b2c2e9132953687010dd4dc5638b616f3d2aea127c344020824c17ca8b9ad706c2de6a55d434f868904104882f9008a01b40e943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f10731477791a7d1e81222487288b2c2e91323436993a3c3e4042a5
a	bytes	2025-03-03 00:00:00+00	version=1; kind=float; first_time=2025-03-03 00:00:13.013+00; first_val=240079; last_time=2025-03-03 03:09:13.014+00; last_val=429032; samples=190; resets=0; changes=189; discarded=0; increase=188953; remainder=0; covered_us=11340001000; latest=984; latest_us=59987000; fastest=1087; fastest_us=60002000; options=reset=restart	0baabbefe79d2ee191b405be010448d53b00c0a90722019ea71dd299072e222100f707b60866953b13000ff20fd099072e0f04008e08bf0866953b2e0007de0e909b072e070600a508b6086691090303068c0fa48c011387010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed4008a01a20e535557595b5d5f00636567696b0c6f71731477791a7d1e81832487288b2c2e91329536383a9d3e4042a546484a4c4e50525456585a5c5e60626487011985636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f4649848008124980f35b7018a01a20e096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f00636567696b0c6f71731477791a870137d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d192612402009e643cd6d85038a01b40e787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f10731477791a7d1e8122248728870111eb55a0ecb98901900f8031c18058331c
a	cpu	2025-03-02 20:00:00+00	version=1; kind=float; first_time=2025-03-02 20:00:13.007+00; first_val=0; last_time=2025-03-02 23:59:13.027+00; last_val=59.76; samples=230; resets=0; changes=229; discarded=0; increase=59.76; remainder=0; covered_us=14340020000; latest=0.259999999999998; latest_us=60013000; fastest=0.2600000000000051; fastest_us=59977000; options=reset=restart	0b9ed391da9d2eb49feb06e6010452d53b00c0a9070209008c172e022d001a1a820932853106aabf010034fe16f4df479fbf01cdbf0100131a4739953b9bbf01a9bf0112348c172e122d001a1a9a0834953b23001a34fe162e1a2d001a1a900234058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010087032607bfdfeff7fbfd7e039809d7bf019c07166482368fa9a40e245116a6711e589009da3cee545dd9067ca1512aa9034994856901099f49d40534163295b52b368d66a087011ff950735be1d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d1926124020090287032607dfeff7fbfd7ebf0387010dd4dc5638b616f3d2aea127c344020824c17ca8b9ad706c2de6a55d434f868904104882f90087032607fd7ebfdfeff7fb01
a	cpu	2025-03-03 00:00:00+00	version=1; kind=float; first_time=2025-03-03 00:00:13.013+00; first_val=60.02; last_time=2025-03-03 03:09:13.014+00; last_val=107.27; samples=90; resets=0; changes=89; discarded=0; increase=47.24999999999999; remainder=0; covered_us=11340001000; latest=0.2599999999999909; latest_us=59987000; fastest=0.2600000000000051; fastest_us=59977000; options=reset=restart	0baabbefe79d2ee191b4055a0222d53b00c0a9072209e45d8c172e222d001a1ab90734911de0b5dc050000b227ac0b1d87010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed40087032607eff7fbfd7ebfdf0387010d192612402009e643cd6d85636b312fed1a0a87032607dfeff70b
b	bytes	2025-03-02 20:00:00+00	version=1; kind=float; first_time=2025-03-02 20:00:26.014+00; first_val=0; last_time=2025-03-02 23:59:26.034+00; last_val=138085; samples=240; resets=1; changes=239; discarded=0; increase=476128; remainder=0; covered_us=14340020000; latest=1992; latest_us=60013000; fastest=2087; fastest_us=59982000; options=reset=restart	0bbc9e93da9d2eb49feb06f0010562d53b00c0a9070201008cb50e2e020000e40fa71064953b06000a8a1e8ab50e2e0a0200fb0f9e106695310e0012b81e9efb0b2e2411009d0fa710558509110200bfa029a8980210100800b10f8e1012953b25011ae61e86b50e2e1a2300c80fa71066058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d093612201008a01f21d585a5c5e6062646668096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f006365676987010709e643cd6d85636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f46498480081008a01841e66686a0b6e70117415787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f1073147787011ff950735be1d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d8a01f21d86278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f00636567696b0c6f71731477791a7d1e818389030f0288c6fa8901c21e8031c19056b41d87010dd4dc5638b616f3d2aea127c344020824c17ca8b9ad706c2de6a55d434f868904104882f9008a01841e943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f10731477791a7d1e81222487288b2c2e91323436993a3c3e4042a5
b	bytes	2025-03-03 00:00:00+00	version=1; kind=float; first_time=2025-03-03 00:00:26.02+00; first_val=140079; last_time=2025-03-03 03:09:26.021+00; last_val=178032; samples=190; resets=1; changes=189; discarded=0; increase=376026; remainder=0; covered_us=11340001000; latest=1984; latest_us=59987000; fastest=2087; fastest_us=60002000; options=reset=restart	0bc886f1e79d2ee191b405be01055cd53b00c0a9072201de8c11c2b30e2e222100df0f9e10669527130014c21fd0c2092e140400ce0fa7104595132100019fa129d0d104240f0f00f60ff60f23953b2e0007ae1e80b50e2e0706008d109e10669109030306dc1ef498021387010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed4008a01f21d535557595b5d5f00636567696b0c6f71731477791a7d1e81832487288b2c2e91329536383a9d3e4042a546484a4c4e50525456585a5c5e60626487011985636b312fed1a7a324c24804012cc879adb0ac7d6625e1a8a01841e00636567086b6d6f10731477791a7d1e81222487288b2c2e91323436993a3c3e4042a546484a87010bf4649848008124980f35b7018901f21dd96df70b1897cfe935e31d9f53ee790d870137d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d192612402009e643cd6d85038a01841e787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f10731477791a7d1e8122248728870111eb55a0ecb98901e01e8031c18058331c
b	cpu	2025-03-02 20:00:00+00	version=1; kind=float; first_time=2025-03-02 20:00:26.014+00; first_val=0; last_time=2025-03-02 23:59:26.034+00; last_val=119.51; samples=240; resets=0; changes=239; discarded=0; increase=119.51; remainder=0; covered_us=14340020000; latest=0.5100000000000051; latest_us=60013000; fastest=0.5100000000000051; fastest_us=59977000; options=reset=restart	0bbc9e93da9d2eb49feb06f0010447d53b00c0a907020900922e2e022d003333801232953b06000a66842e2e0a2d002c33ef0534953b0e001266922e2e122d003333890534953b23001a66842e2e1a2d003333a30434058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010087035807bfdfeff7fbfd7e0387010709e643cd6d85636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f464984800810087035807fbfd7ebfdfeff70387011ff950735be1d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d1926124020090287035807dfeff7fbfd7ebf0387010dd4dc5638b616f3d2aea127c344020824c17ca8b9ad706c2de6a55d434f868904104882f90087035807fd7ebfdfeff7fb01
b	cpu	2025-03-03 00:00:00+00	version=1; kind=float; first_time=2025-03-03 00:00:26.02+00; first_val=120.02; last_time=2025-03-03 03:09:26.021+00; last_val=214.52; samples=90; resets=0; changes=89; discarded=0; increase=94.50000000000001; remainder=0; covered_us=11340001000; latest=0.5100000000000193; latest_us=59987000; fastest=0.5099999999999909; fastest_us=59977000; options=reset=restart	0bc886f1e79d2ee191b4055a0223d53b00c0a9072209c4bb01922e2e222d003333c40334911de0b5dc050000ec4ed6161d87010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed40087035807eff7fbfd7ebfdf0387010d192612402009e643cd6d85636b312fed1a0a87035807dfeff70b
d	bytes	2025-03-02 20:00:00+00	version=1; kind=float; first_time=2025-03-02 20:00:52.028+00; first_val=0; last_time=2025-03-02 22:29:52.044+00; last_val=596085; samples=150; resets=0; changes=149; discarded=0; increase=596085; remainder=0; covered_us=8940016000; latest=4006; latest_us=60007000; fastest=4087; fastest_us=59991000; options=reset=restart	0bf8b496da9d2ef0d3a10496010333d53b00c0a907020100ece81c2e020000b41ff71f64953b06000aaa3deae81c2e0a0200cb1fee1f66911d0e0000d83d92950e35058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d093612201008a01923d585a5c5e6062646668096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f006365676987010709e643cd6d85636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f46498480081008a01a43d66686a0b6e70117415787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f1073147787011ff950735be1d85acc4bbb869e0c13092090049909e03d5fc09860482bda0ec89c62c1ec391e90887440a9582e988c06011401
d	cpu	2025-03-02 20:00:00+00	version=1; kind=float; first_time=2025-03-02 20:00:52.028+00; first_val=0; last_time=2025-03-02 22:29:52.044+00; last_val=149.02; samples=150; resets=0; changes=149; discarded=0; increase=149.02; remainder=0; covered_us=8940016000; latest=1.0100000000000193; latest_us=60007000; fastest=1.0100000000000051; fastest_us=59977000; options=reset=restart	0bf8b496da9d2ef0d3a10496010330d53b00c0a9070209009e5c2e022d006565a70d33953b06000aca01905c2e0a2d005e65dd0b35911d0e0000ca01aa2d1e058124980f35b7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d093612201008703bc0107bfdfeff7fbfd7e0387010709e643cd6d85636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f46498480081008703bc0107fbfd7ebfdfeff70387011ff950735be1d85acc4bbb869e0c13092090048703bc0107dfeff70b
hôte c	bytes	2025-03-02 20:00:00+00	version=1; kind=float; first_time=2025-03-02 23:20:39.03+00; first_val=600036; last_time=2025-03-02 23:59:39.041+00; last_val=717085; samples=40; resets=0; changes=39; discarded=0; increase=117049; remainder=0; covered_us=2340011000; latest=2992; latest_us=60013000; fastest=3087; fastest_us=59982000; options=reset=restart	0becd5cde59d2eabe98e01280117d52700c0a9071601c89f49f2a40e2e1a2300b0178f184587011124804012cc879adb0ac7d6625eda35f4649848008124980f8a01d42d5b5d5f00636567086b6d6f10731477791a7d1e81222487288b2c2e91323436993a3c3e4042a5
hôte c	bytes	2025-03-03 00:00:00+00	version=1; kind=float; first_time=2025-03-03 00:00:39.027+00; first_val=720079; last_time=2025-03-03 03:09:39.028+00; last_val=1287032; samples=190; resets=0; changes=189; discarded=0; increase=566953; remainder=0; covered_us=11340001000; latest=2984; latest_us=59987000; fastest=3087; fastest_us=60002000; options=reset=restart	0be6d1f2e79d2ee191b405be010448d53b00c0a90722019ef357b2cd152e222100c717861866953b13000f922fb0cd152e0f0400de178f1866953b2e0007fe2df0ce152e070600f5178618669109030306ac2ec4a5031387010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed4008a01c22d535557595b5d5f00636567696b0c6f71731477791a7d1e81832487288b2c2e91329536383a9d3e4042a546484a4c4e50525456585a5c5e60626487011985636b312fed1a7a324c24804012cc879adb0ac7d6625eda35f4649848008124980f35b7018a01c22d096c6e7011747678197c1d80822386278a2b2d90319435379a3b3d3fa2434547494bae4f51535557595b5d5f00636567696b0c6f71731477791a870137d85acc4bbb869e0c1309209004f3a1e6b6c2b1b59897760d3d192612402009e643cd6d85038a01d42d787a1b7e1f82232588298c2d2f31943537399c3d3f41434547494b4d4f51535557595b5d5f00636567086b6d6f10731477791a7d1e8122248728870111eb55a0ecb98901b02e8031c18058331c
hôte c	cpu	2025-03-02 20:00:00+00	version=1; kind=float; first_time=2025-03-02 23:20:39.03+00; first_val=150.04; last_time=2025-03-02 23:59:39.041+00; last_val=179.26; samples=40; resets=0; changes=39; discarded=0; increase=29.22; remainder=0; covered_us=2340011000; latest=0.7599999999999909; latest_us=60013000; fastest=0.7599999999999909; fastest_us=59977000; options=reset=restart	0becd5cde59d2eabe98e01280116d52700c0a9071609b8ea01d42d2e1a2d004c4cdb0b2587011124804012cc879adb0ac7d6625eda35f4649848008124980f87038a0107fbfd7ebf1f
hôte c	cpu	2025-03-03 00:00:00+00	version=1; kind=float; first_time=2025-03-03 00:00:39.027+00; first_val=180.02; last_time=2025-03-03 03:09:39.028+00; last_val=321.77; samples=90; resets=0; changes=89; discarded=0; increase=141.74999999999997; remainder=0; covered_us=11340001000; latest=0.7599999999999909; latest_us=59987000; fastest=0.7600000000000477; fastest_us=59977000; options=reset=restart	0be6d1f2e79d2ee191b4055a0223d53b00c0a9072209a4990298452e222d004c4ca50535911de0b5dc050000a67680221e87010bb7158eadc5bcb46be8c93091000249301f6a6e2b1c5b8b7969d7d0936122010492603ed40087038a0107eff7fbfd7ebfdf0387010d192612402009e643cd6d85636b312fed1a0a87038a0107dfeff70b
1	if_octets	2025-03-02 20:00:00+00	version=1; kind=whole; first_time=2025-03-02 20:00:00+00; first_val=18446744073709000000; last_time=2025-03-02 23:59:00+00; last_val=18446744073709478239; samples=240; resets=0; changes=239; discarded=0; increase=478239; covered_us=14340000000; latest=2001; latest_us=60000000; fastest=2001; fastest_us=60000000; options=reset=wrap64	0ee0f6cf0cef01f00104378f3b0002ffaa43d6b40e00d10fd10f048f3b0000a21fd6b40e00d10fd10f040fa21fd6b40e00d10fd10f040fa21fd6b40e00d10fd10f048201a21f8201a21f8201a21f8201a21f
1	if_octets	2025-03-03 00:00:00+00	version=1; kind=whole; first_time=2025-03-03 00:00:00+00; first_val=18446744073709480240; last_time=2025-03-03 03:29:00+00; last_val=346833; samples=110; resets=1; changes=109; discarded=0; increase=418209; covered_us=12540000000; latest=2001; latest_us=60000000; fastest=2001; fastest_us=60000000; options=reset=wrap64	0ec0facf0cd1016e032b8f2300029fdb08a6c60800d10fd10f048f170000a21f8ecf0500d10fd10f048b31c80100ead51882fc0b048201a21f8201a21f8201a21f
2	if_octets	2025-03-02 20:00:00+00	version=1; kind=whole; first_time=2025-03-02 20:00:00+00; first_val=0; last_time=2025-03-02 21:39:00+00; last_val=693; samples=100; resets=0; changes=99; discarded=0; increase=693; covered_us=5940000000; latest=7; latest_us=60000000; fastest=7; fastest_us=60000000; options=reset=wrap64	0ee0f6cf0c636402168f3b000200ba06000707038f2700000ea2040007070382010e82010e
\.


--
-- Name: stream_id_seq; Type: SEQUENCE SET; Schema: counter_rate_storage; Owner: postgres
--

SELECT pg_catalog.setval('counter_rate_storage.stream_id_seq', 4, true);


--
-- Name: s2_chunks_time; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s2_chunks_time ON counter_rate_storage.s2_chunks USING btree (series_id, last_time);


--
-- Name: s2_inbox_key; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s2_inbox_key ON counter_rate_storage.s2_inbox USING btree (transaction, number);


--
-- Name: s2_layers_id; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE UNIQUE INDEX s2_layers_id ON counter_rate_storage.s2_layers USING btree (id);


--
-- Name: s2_packs_series; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s2_packs_series ON counter_rate_storage.s2_packs USING btree (layer, last_series, first_series);


--
-- Name: s2_rejects_key; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s2_rejects_key ON counter_rate_storage.s2_rejects USING btree (consumer, weight);


--
-- Name: s2_series_id; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s2_series_id ON counter_rate_storage.s2_series USING btree (id);


--
-- Name: s2_series_terms; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s2_series_terms ON counter_rate_storage.s2_series USING gin (key counter_rate_storage.series_key_ops) WITH (fastupdate=off);


--
-- Name: s3_chunks_time; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s3_chunks_time ON counter_rate_storage.s3_chunks USING btree (series_id, last_time);


--
-- Name: s3_inbox_key; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s3_inbox_key ON counter_rate_storage.s3_inbox USING btree (transaction, number);


--
-- Name: s3_layers_id; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE UNIQUE INDEX s3_layers_id ON counter_rate_storage.s3_layers USING btree (id);


--
-- Name: s3_packs_series; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s3_packs_series ON counter_rate_storage.s3_packs USING btree (layer, last_series, first_series);


--
-- Name: s3_rejects_key; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s3_rejects_key ON counter_rate_storage.s3_rejects USING btree (consumer, weight);


--
-- Name: s3_series_id; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s3_series_id ON counter_rate_storage.s3_series USING btree (id);


--
-- Name: s3_series_terms; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s3_series_terms ON counter_rate_storage.s3_series USING gin (key counter_rate_storage.series_key_ops) WITH (fastupdate=off);


--
-- Name: s4_chunks_time; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s4_chunks_time ON counter_rate_storage.s4_chunks USING btree (series_id, last_time);


--
-- Name: s4_inbox_key; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s4_inbox_key ON counter_rate_storage.s4_inbox USING btree (transaction, number);


--
-- Name: s4_layers_id; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE UNIQUE INDEX s4_layers_id ON counter_rate_storage.s4_layers USING btree (id);


--
-- Name: s4_packs_series; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s4_packs_series ON counter_rate_storage.s4_packs USING btree (layer, last_series, first_series);


--
-- Name: s4_rejects_key; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s4_rejects_key ON counter_rate_storage.s4_rejects USING btree (consumer, weight);


--
-- Name: s4_series_id; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s4_series_id ON counter_rate_storage.s4_series USING btree (id);


--
-- Name: s4_series_terms; Type: INDEX; Schema: counter_rate_storage; Owner: postgres
--

CREATE INDEX s4_series_terms ON counter_rate_storage.s4_series USING gin (key counter_rate_storage.series_key_ops) WITH (fastupdate=off);


--
-- Name: TABLE rejects; Type: ACL; Schema: counter_rate; Owner: postgres
--

REVOKE SELECT ON TABLE counter_rate.rejects FROM PUBLIC;


--
-- Name: TABLE net; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.net TO viewer;


--
-- Name: TABLE health; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.health TO viewer;


--
-- Name: TABLE hourly; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT ON TABLE public.hourly TO viewer;


--
-- PostgreSQL database dump complete
--


