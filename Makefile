EXTENSION = counter_rate
MODULE_big = counter_rate
PG_CONFIG ?= pg_config

# These goals install what they need, so they must start without PostgreSQL.
TASKS = demo test soak fuzz valgrind cassert lint format bench deb dist

SOURCES := $(sort $(shell find src -name '*.c'))

# A source, a format or the listener is left out if its library is absent.
ifeq ($(origin WITH_KAFKA), undefined)
WITH_KAFKA := $(shell pkg-config --atleast-version=2.0 rdkafka 2>/dev/null && echo yes)
ifneq ($(WITH_KAFKA), $(shell pkg-config --exists rdkafka 2>/dev/null && echo yes))
$(warning Building without the Kafka source, which needs librdkafka 2.0 or later)
endif
endif
ifeq ($(origin WITH_REDIS), undefined)
WITH_REDIS := $(shell pkg-config --exists hiredis 2>/dev/null && echo yes)
endif
ifeq ($(origin WITH_SNAPPY), undefined)
WITH_SNAPPY := $(shell pkg-config --exists snappy 2>/dev/null && echo yes)
endif
# The listener needs snappy too, and Linux for epoll.
HTTP_LIBRARIES = libmicrohttpd gnutls zlib
ifeq ($(origin WITH_HTTP) $(WITH_SNAPPY) $(shell uname), undefined yes Linux)
WITH_HTTP := $(shell pkg-config --exists $(HTTP_LIBRARIES) 2>/dev/null && echo yes)
endif
ifeq ($(WITH_KAFKA), yes)
PG_CPPFLAGS += -DWITH_KAFKA $(shell pkg-config --cflags rdkafka)
SHLIB_LINK += $(shell pkg-config --libs rdkafka)
else
SOURCES := $(filter-out src/ingest/source/kafka/%, $(SOURCES))
endif
ifeq ($(WITH_REDIS), yes)
PG_CPPFLAGS += -DWITH_REDIS $(shell pkg-config --cflags-only-I hiredis)
SHLIB_LINK += $(shell pkg-config --libs hiredis)
else
SOURCES := $(filter-out src/ingest/source/redis/%, $(SOURCES))
endif
ifeq ($(WITH_SNAPPY), yes)
PG_CPPFLAGS += -DWITH_SNAPPY $(shell pkg-config --cflags snappy)
SHLIB_LINK += $(shell pkg-config --libs snappy)
else
SOURCES := $(filter-out src/ingest/format/remote_write%, $(SOURCES))
endif
ifeq ($(WITH_HTTP), yes)
PG_CPPFLAGS += -DWITH_HTTP $(shell pkg-config --cflags $(HTTP_LIBRARIES))
SHLIB_LINK += $(shell pkg-config --libs $(HTTP_LIBRARIES))
else
SOURCES := $(filter-out src/http/%, $(SOURCES)) $(filter src/http/parameters.c, $(SOURCES))
endif

OBJS = $(SOURCES:.c=.o)
# A new database runs the install script and then each update, as an old one did.
DATA_built = sql/$(EXTENSION)--1.0.0.sql sql/$(EXTENSION)--1.0.0--1.1.0.sql
PG_CPPFLAGS += -Isrc -pthread
# Fused multiply-adds would make results, and stored floats, vary by machine.
PG_CFLAGS = -MMD -MP -Wno-declaration-after-statement -ffp-contract=off \
	-fno-semantic-interposition
SHLIB_LINK += -Wl,--version-script=src/exports.map -lm -pthread
EXTRA_CLEAN = build $(OBJS:.o=.d)

# installcheck runs on any server.  The stream_* tests need the library in
# shared_preload_libraries, so only "make test" runs those.
REGRESS = $(filter-out $(EXTENSION)--% stream_%, \
	$(sort $(basename $(notdir $(wildcard sql/*.sql)))))
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale

# Bitcode for JIT inlining would need the server's own version of clang.
override with_llvm = no

ifneq ($(filter-out $(TASKS), $(or $(MAKECMDGOALS), all)),)
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
-include $(OBJS:.o=.d)

# Some builds of PostgreSQL name a compiler that only their packager had, with
# warnings that ours may not know.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = cc
override CFLAGS := -Wall $(filter-out -W%, $(CFLAGS)) $(COPT)
# Nor does a current glibc have the xlocale.h that theirs had.
override CPPFLAGS += -idirafter build/include
$(OBJS): | build/include/xlocale.h
build/include/xlocale.h:
	mkdir -p $(@D) && echo '#include <locale.h>' > $@
endif

# Rebuild when the server or the flags change.
$(OBJS): build/flags
build/flags: FORCE
	@mkdir -p build
	@echo '$(CPPFLAGS) $(CFLAGS)' | cmp -s - $@ || echo '$(CPPFLAGS) $(CFLAGS)' > $@
FORCE:

# The folder changes when one of its files is removed or renamed.
sql/$(EXTENSION)--1.0.0.sql: sql/1.0.0 $(sort $(wildcard sql/1.0.0/*.sql))
sql/$(EXTENSION)--1.0.0--1.1.0.sql: sql/1.1.0 $(sort $(wildcard sql/1.1.0/*.sql))
$(DATA_built):
	cat $(filter %.sql, $^) > $@
endif

.PHONY: $(TASKS) FORCE
$(TASKS):
	@PG_CONFIG='$(PG_CONFIG)' scripts/$@ $(ONLY)
