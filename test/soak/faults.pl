# 5,000 faults, or as many as FAULTS says, beside migration and downsampling.
use strict;
use warnings;

use CounterRate::Faults;
use Test::More;

run_faults($ENV{FAULTS} // 5000, old_data => 1);
done_testing();
