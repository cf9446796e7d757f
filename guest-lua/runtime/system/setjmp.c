/* The functions and the tag that clang's -wasm-enable-sjlj expects of a C library. */

#include <setjmp.h>

#define LONGJMP_TAG 1

__asm__(".globl __c_longjmp\n.tagtype __c_longjmp i32\n__c_longjmp:\n");

void __wasm_setjmp(jmp_buf target, unsigned label, void *invocation)
{
	target->invocation = invocation;
	target->label = label;
}

/* Zero if the jump is to another function. */
unsigned __wasm_setjmp_test(jmp_buf target, void *invocation)
{
	return target->invocation == invocation ? target->label : 0;
}

void __wasm_longjmp(jmp_buf target, int value)
{
	target->thrown.target = target;
	target->thrown.value = value ? value : 1;
	__builtin_wasm_throw(LONGJMP_TAG, &target->thrown);
}
