# A fault at each transition of the life cycle, and each of the brokers', twice.
use strict;
use warnings;

use CounterRate::Faults;
use Test::More;

run_faults(32);
done_testing();
