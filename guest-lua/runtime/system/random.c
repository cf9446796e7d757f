/* The numbers behind Lua 5.1's `math.random`, with a state that can be hashed. Journals rely on this very sequence. */

#include <stdlib.h>

#include "../runtime.h"

uint64_t random_state;

void srand(unsigned seed)
{
	random_state = seed - 1;
}

/* Knuth's linear congruential generator. */
int rand(void)
{
	random_state = 6364136223846793005ULL * random_state + 1;
	return random_state >> 33;
}
