/* setjmp and longjmp, which clang replaces with exceptions and calls into setjmp.c. */

#ifndef SETJMP_H
#define SETJMP_H

typedef struct jump_target {
	/* The call of the function that called setjmp, and which of its setjmps that was. */
	void *invocation;
	unsigned label;
	/* What is thrown. The compiler fixes its layout. */
	struct {
		struct jump_target *target;
		int value;
	} thrown;
} jmp_buf[1];

int setjmp(jmp_buf target) __attribute__((returns_twice));
_Noreturn void longjmp(jmp_buf target, int value);

#endif
