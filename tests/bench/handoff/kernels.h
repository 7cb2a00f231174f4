#pragma once

/// Queues one kernel that keeps the whole card busy for a time in proportion to `rounds`. It does a fixed
/// amount of arithmetic, and does not watch a clock, so it takes longer if another process disturbs the card.
void launch_busy_kernel(long rounds);

/// For loading it ahead of its first launch.
const void* busy_kernel();
