# shellcheck shell=bash
# Shared by the scripts beside it: packages, and a throwaway PostgreSQL.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export PG_CONFIG=${PG_CONFIG:-pg_config}
# Nothing here may reach the user's own servers, or inherit an outer make.
unset PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGDATA PGSERVICE PGOPTIONS
unset MAKEFLAGS MFLAGS MAKELEVEL

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }

extension_version() {
	sed -n "s/^default_version = '\(.*\)'/\1/p" counter_rate.control
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Install those of the named Debian packages that are missing.
need_packages() {
	local package missing=()
	if ! command -v dpkg-query >/dev/null; then
		say "This is not Debian or Ubuntu; assuming the equivalents of: $*"
		return
	fi
	for package; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	say "Installing with apt-get: ${missing[*]}"
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
	# We wanted these programs, not the daemons that their packages start.
	for package in "${missing[@]}"; do
		if [[ -d /run/systemd/system && $package =~ ^(redis-server|prometheus.*|victoria-metrics)$ ]]; then
			as_root systemctl -q disable --now "$package" || say "Could not stop the service $package"
		fi
	done
}

# What it takes to build the extension and run a server.  A PG_CONFIG that the
# user chose brings its own server.
need_toolchain() {
	need_packages gcc libc6-dev make pkg-config librdkafka-dev libhiredis-dev \
		libmicrohttpd-dev libgnutls28-dev libsnappy-dev zlib1g-dev
	[ "$PG_CONFIG" = pg_config ] || return 0
	local major
	if command -v pg_config >/dev/null && [ -x "$(pg_config --bindir)/postgres" ] &&
		[ -f "$(pg_config --includedir-server)/postgres.h" ]; then
		return
	fi
	need_packages postgresql-common
	# The newest server that is installed, or else the distribution's own.
	major=$(find /usr/lib/postgresql -path '*/bin/postgres' 2>/dev/null |
		cut -d/ -f5 | sort -n | tail -n 1) || true
	if [ "${major:-0}" -lt 15 ]; then
		major=$(/usr/share/postgresql-common/supported-versions | tail -n 1)
	fi
	[ "$major" -ge 15 ] ||
		die "this system packages PostgreSQL $major; install 15 or later (see postgresql.org/download) and set PG_CONFIG"
	need_packages "postgresql-$major" "postgresql-server-dev-$major"
	PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config
}

# PostgreSQL refuses to run as root.  No server inherits install_privately's lock.
as_server() {
	if [ "$(id -u)" = 0 ]; then
		(cd "$work" && HOME=$work exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@")
	else
		(cd "$work" && exec "$@")
	fi 9<&-
}

hand_over() {
	[ "$(id -u)" != 0 ] || chown -hR nobody "$@"
}

# Make $work, a private directory that goes when the script ends, unless KEEP
# is set.
make_work() {
	work=$(mktemp -d /tmp/counter_rate.XXXXXX)
	hand_over "$work"
	trap clean_up EXIT
	trap 'exit 130' INT TERM HUP
}

clean_up() {
	local job
	for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
	if [ -f "$work/data/postmaster.pid" ]; then
		as_server pg_ctl -D "$work/data" -s -m immediate stop || true
	fi
	if [ -n "${KEEP:-}" ]; then say "Kept $work"; else rm -rf "$work"; fi
}

# Mirror the PostgreSQL of $PG_CONFIG under $work/install and put it first on
# PATH.  The server finds its files relative to its own binary, so what is
# installed in the mirror is seen by no other cluster.
mirror_postgres() {
	local root=$work/install bindir option directory
	bindir=$("$PG_CONFIG" --bindir)
	for option in bindir pkglibdir sharedir; do
		directory=$("$PG_CONFIG" --$option)
		mkdir -p "$root$directory"
		cp -RsnT "$directory" "$root$directory"
	done
	find "$root$("$PG_CONFIG" --pkglibdir)" "$root$("$PG_CONFIG" --sharedir)" \
		-name 'counter_rate*' -delete
	cp --remove-destination "$bindir"/{postgres,initdb,pg_ctl,pg_config} "$root$bindir"
	export PATH=$root$bindir:$PATH
	[ "$PG_CONFIG" != pg_config ] || PG_CONFIG=$bindir/pg_config
}

# Build the extension and install it in a mirror.  Some builds of PostgreSQL,
# such as conda's, ignore where they run from; those get it installed for real,
# by one script at a time.
install_privately() {
	local destination=$work/install libdir
	mirror_postgres
	make -s -j"$(nproc)" PG_CONFIG="$PG_CONFIG" all
	libdir=$("$PG_CONFIG" --pkglibdir)
	if [ "$(pg_config --pkglibdir)" = "$libdir" ]; then
		say "This PostgreSQL cannot be mirrored; installing into $libdir"
		exec 9<"$libdir"
		flock 9
		destination=
	fi
	make -s PG_CONFIG="$PG_CONFIG" install DESTDIR="$destination"
	hand_over "$work"
}

# Compile the programs of test/tools and put them on PATH.
build_tools() {
	local tool
	mkdir "$work/bin"
	for tool in test/tools/*.c; do
		cc -O2 -Wall ${COPT:+"$COPT"} -o "$work/bin/$(basename "$tool" .c)" "$tool" -lrdkafka
	done
	PATH=$work/bin:$PATH
}

# Start a cluster that listens only on a socket in $work, and point libpq at
# it.  Each argument is a line of postgresql.conf.
start_cluster() {
	as_server initdb -D "$work/data" -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$work'" \
		"max_worker_processes = 24" "$@" >>"$work/data/postgresql.conf"
	as_server pg_ctl -D "$work/data" -l "$work/server.log" -s -w \
		-p "${server_program:-$(command -v postgres)}" start ||
		{ cat "$work/server.log" >&2; exit 1; }
	export PGHOST=$work PGUSER=postgres PGDATABASE=postgres
}
