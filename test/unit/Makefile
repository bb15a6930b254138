# Each test_*.c is a program that prints TAP, linked with core alone and run
# under ASan and UBSan.  scripts/test runs this from the top of the tree.
CFLAGS = -std=gnu11 -O1 -g -Wall -Wextra $(COPT) -ffp-contract=off -Isrc -MMD -MP \
	-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

SUPPORT = $(filter-out test/unit/test_%, $(wildcard test/unit/*.c))
# The segment state machine is the one piece outside core that needs no server.
PURE = $(wildcard src/core/*.c src/core/*/*.c src/ingest/workers/segment_machine.c)
OBJS = $(patsubst %.c, build/unit/%.o, $(PURE) $(SUPPORT))

build/unit/test_%: build/unit/test/unit/test_%.o $(OBJS)
	$(CC) $(CFLAGS) -o $@ $^ -lm

build/unit/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

.SECONDARY:
-include $(shell find build/unit -name '*.d' 2>/dev/null)
