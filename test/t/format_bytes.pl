# What only a broker can deliver (NUL, bad UTF-8), and formats on a server whose
# settings and encodings are not the usual ones.
use strict;
use warnings;

use CounterRate::Redis;
use CounterRate::Test;
use Test::More;

my $node = start_node('bytes', "timezone = 'Asia/Tokyo'", "datestyle = 'SQL, DMY'");
my $redis = CounterRate::Redis->start;
local $ENV{PGCLIENTENCODING} = 'UTF8';

# Send messages to a new stream, and wait until it has read them.
sub feed
{
	my ($database, $name, $arguments, @messages) = @_;
	my $source = $redis->url("$database.$name");
	$redis->produce("$database.$name", \@messages);
	$node->safe_psql(
		$database, "SELECT counter_rate.create_stream('$name', '$source', $arguments);
		DO \$\$ BEGIN ASSERT counter_rate.wait_for_stream('$name'); END \$\$"
	);
	return;
}

# Each reject's bytes, and its reason.
sub rejects
{
	my ($database, $name) = @_;
	my $rows = $node->safe_psql($database,
		"SELECT message, reason FROM counter_rate.rejects WHERE stream = '$name'::regclass");
	return { map { /^\\x(\w*)\|(.*)/ ? (pack('H*', $1) => $2) : () } split /\n/, $rows };
}

# One sample in each format, given its label's text and its value.
my %templates = (
	json => '{"host":"%s","n":%d}',
	telegraf => '{"name":"a","tags":{"host":"%s"},"fields":{"n":%d}}',
	influx => 'a,host=%s n=%di',
	prometheus => 'a{host="%s"} %d',
	prometheus_json => '{"name":"a","labels":{"host":"%s"},"value":"%d"}'
);
my %bad_text = (
	"a\0b" => 'text contains a NUL byte',
	"caf\xe9" => 'invalid UTF-8 at byte 0xe9',
	"\xc0\x80" => 'invalid UTF-8 at byte 0xc0',
	"\xed\xa0\x80" => 'invalid UTF-8 at byte 0xed',
	"\xf0\x9f\x98" => 'invalid UTF-8 at byte 0xf0'
);

sub arguments
{
	my ($format) = @_;
	return "'$format', labels => '{host}'" . ($format eq 'json' ? ", counters => '{n}'" : '');
}

for my $format (sort keys %templates)
{
	my %bad = map { sprintf($templates{$format}, $_, 0) => $bad_text{$_} } keys %bad_text;
	$bad{"\0\0\0"} = 'text contains a NUL byte';
	$bad{"\x1f\xff\xfe"} = 'invalid UTF-8 at byte 0xff';
	my $count = 0;
	my @lines = map { ($_, sprintf $templates{$format}, "\xc3\xa9", ++$count) } sort keys %bad;

	feed('postgres', $format, arguments($format), join "\r\n", @lines);
	is(
		sql(
			$node,
			"SELECT host, string_agg(value::text, ' ' ORDER BY value) FROM $format GROUP BY 1"
		),
		"\xc3\xa9|1 2 3 4 5 6 7",
		"$format: the lines between bad bytes are kept"
	);
	is_deeply(rejects('postgres', $format), \%bad, "$format: each bad line, and why");
}

feed(
	'postgres', 'times', arguments('json'),
	map { qq({"ts":"$_","n":1}) } '2026-01-02T03:04:05',
	'2026/01/02 03:04:05',
	'Jan 2 2026 3:04:05 AM',
	'02/01/2026 03:04:05'
);
is(sql($node, 'SELECT DISTINCT extract(epoch FROM ts)::bigint FROM times'),
	1767323045, "times without a zone are UTC, whatever the server's TimeZone");
like(
	join('|', values %{ rejects('postgres', 'times') }),
	qr/^time "02\/01\/2026 03:04:05" is ambiguous[^|]*$/,
	'DateStyle settles no ambiguous date'
);

my $id = $redis->produce('postgres.times', ['{"host":"timeless","n":1}']);
wait_for(
	$node,
	"SELECT (extract(epoch FROM ts) * 1000)::bigint FROM times WHERE host = 'timeless'",
	$id =~ s/-.*//r
);
pass("a sample without a time has the broker's");

# Messages are UTF-8 whatever the database is.  LATIN1 has no euro sign.
my ($e_acute, $euro) = ("\xc3\xa9", "\xe2\x82\xac");
for my $encoding (qw(latin1 sql_ascii))
{
	sql($node, "CREATE DATABASE $encoding TEMPLATE template0 ENCODING '$encoding'");
	$node->safe_psql($encoding, 'CREATE EXTENSION counter_rate');
	feed(
		$encoding,
		'doc',
		"labels => '{host=h$e_acute}', counters => '{r$e_acute=n}'",
		qq({"h$e_acute":"caf$e_acute","n":1,"unused":"$euro\\u20ac"}),
		'{"h\u00e9":"caf\u00e9","n":2}',
		qq({"h$e_acute":"\\u20ac","n":3}),
		qq({"n":"$euro"})
	);
	feed($encoding, 'line', "'influx'", "caf$e_acute,$e_acute=$e_acute n=1\n$euro n=2");
	$node->safe_psql(
		$encoding, qq(
		SELECT counter_rate.create_stream('box', format => 'prometheus');
		SELECT counter_rate.publish('box', 'a{b="$e_acute"} 1');
		SELECT counter_rate.wait_for_stream('box');)
	);

	my $has_euro = $encoding eq 'sql_ascii';
	is(
		$node->safe_psql(
			$encoding, 'SELECT metric, host, value FROM doc ORDER BY value;
			SELECT metric, labels FROM line ORDER BY value; SELECT labels FROM box'
		),
		join("\n",
			"r$e_acute|caf$e_acute|1",
			"r$e_acute|caf$e_acute|2",
			$has_euro ? "r$e_acute|$euro|3" : (),
			qq(caf${e_acute}_n|{"$e_acute": "$e_acute"}),
			$has_euro ? "${euro}_n|{}" : (),
			qq({"b": "$e_acute"})),
		"$encoding: paths, metrics and labels"
	);
	is_deeply(
		[ sort values %{ rejects($encoding, 'doc') } ],
		[
			$has_euro
			? ()
			: q(text "\xe2\x82\xac" has a character that the database's encoding lacks),
			q(value "\xe2\x82\xac" of "r\xc3\xa9" is not a number)
		],
		"$encoding: reasons"
	);

	# What is stored as UTF-8 is shown in the database's encoding.
	feed(
		$encoding,
		'page',
		"'prometheus', gauges => '{g$e_acute*}', settings => '{\"redis.labels\": \"$e_acute\"}'",
		qq(# HELP "g$e_acute" caf$e_acute\n{"g$e_acute"} 1\n# HELP price $euro\nprice 1)
	);
	$redis->command('XADD', "$encoding.page", '*', $e_acute => $_, message => "price 2\nbroken")
	  for $e_acute, $euro;
	$node->safe_psql($encoding, "SELECT counter_rate.wait_for_stream('page')");
	is(
		$node->safe_psql(
			$encoding, q{
			SELECT metric, type, help, series FROM counter_rate.metrics WHERE stream = 'page'::regclass;
			SELECT labels FROM page WHERE value = 2 ORDER BY labels;
			SELECT coalesce(labels::text, reason) FROM counter_rate.rejects WHERE stream = 'page'::regclass ORDER BY labels}
		),
		join(
			"\n",
			"g$e_acute|gauge|caf$e_acute|1",
			$has_euro
			? (
				"price|unknown|$euro|3",
				(qq({"$e_acute": "$e_acute"}), qq({"$e_acute": "$euro"})) x 2
			  )
			: (
				'price|unknown||2',
				(qq({"$e_acute": "$e_acute"})) x 2,
				"a label has a character that the database's encoding lacks"
			)
		),
		"$encoding: help, and labels beside a message"
	);
}

# SQL_ASCII takes any bytes, so an INSERT can name a metric that is no UTF-8.
sub in_sql_ascii
{
	my ($query) = @_;
	my ($status, $output, $error) = $node->psql('sql_ascii', $query);
	return $status == 0 ? $output : $error;
}
$node->safe_psql(
	'sql_ascii', q{
	SELECT counter_rate.create_stream('raw', format => 'prometheus');
	INSERT INTO raw (ts, metric, value)
	SELECT '2024-01-01 00:00Z'::timestamptz + i * interval '1 minute', E'caf\xe9', i FROM generate_series(0, 59) i}
);
is(in_sql_ascii(q{SELECT increase FROM counter_rate.rates('raw', E'caf\xe9', '1 day')}),
	59, 'a metric that is no UTF-8 has rates');
is(in_sql_ascii(q{SELECT series FROM counter_rate.metrics WHERE stream = 'raw'::regclass}),
	1, 'and is listed');
is(
	in_sql_ascii(
		q{SELECT FROM counter_rate.alter_stream('raw', settings => '{"downsample": {"1 day": "1 hour"}}');
		SELECT counter_rate.seal_stream('raw', '20 s');
		SELECT days, days_left FROM counter_rate.downsampling WHERE stream = 'raw'::regclass}
	),
	"t\n1|0",
	'and is downsampled'
);

done_testing();
