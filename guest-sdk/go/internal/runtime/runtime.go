// Package runtime allocates for the generated bindings and for the host.
//
// Nothing is ever collected: an instance serves one job, and a collection would read the clock, which a guest may not do
// while the host allocates in it.
package runtime

import (
	"runtime"
	"runtime/debug"
	"unsafe"
)

var (
	hasStarted bool
	// Storing each block here keeps the compiler from putting one on the stack.
	latest []uint64
)

func init() {
	debug.SetGCPercent(-1)
	hasStarted = true
}

// Allocate gives memory that is aligned for any value.
func Allocate(_ *runtime.Pinner, size, _ uintptr) unsafe.Pointer {
	latest = make([]uint64, size/8+1)
	return unsafe.Pointer(unsafe.SliceData(latest))
}

// Unpin has nothing to do.
func Unpin() {}

//go:linkname sbrk runtime.sbrk
func sbrk(size uintptr) unsafe.Pointer

// The host never resizes. WASI's adapter asks for its memory before Go has a heap.
//
//go:wasmexport cabi_realloc
func allocateForHost(_ unsafe.Pointer, _, _, size uintptr) unsafe.Pointer {
	if !hasStarted {
		return sbrk(size)
	}
	return Allocate(nil, size, 0)
}
